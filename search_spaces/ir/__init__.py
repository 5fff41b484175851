"""Readers of models and compilers' IR that know no space."""
