"""Prints a table as code or as a document, and writes a study's files."""
