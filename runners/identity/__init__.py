"""Finds out what code a function or a command runs, so that a change to it is noticed."""
