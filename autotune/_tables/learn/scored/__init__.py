"""Learns a scored table: a few guarded configs, each with a short formula for its cost."""
