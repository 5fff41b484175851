"""Turns stored results into a winner."""
