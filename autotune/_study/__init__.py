"""Turns a study file into a space, a runner and problems."""
