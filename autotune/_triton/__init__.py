"""The decorator: turns a Triton kernel and its arguments into a space, a problem and a bench."""
