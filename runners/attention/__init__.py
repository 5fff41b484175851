"""Runners for the `attention` space."""
