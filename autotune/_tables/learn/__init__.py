"""Finds a table's rules."""
