"""Evaluating candidates, here or on a cluster, and committing each result."""
