"""Runners that work with any space: a command, a function, or a recording."""
