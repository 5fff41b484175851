"""Reads the lists of GEMMs and convolutions that other tools write."""
