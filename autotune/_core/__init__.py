"""The nouns that every other folder uses, and finding a plug-in by name."""
