"""Tunes each problem as a running program meets it, starting from those that it met before."""
