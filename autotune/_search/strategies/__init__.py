"""Ways to choose the next candidate."""
