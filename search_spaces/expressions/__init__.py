"""One small language for conditions and features: a safe subset of Python's expressions."""
