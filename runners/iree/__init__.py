"""The real IREE compiler: reading a model, compiling, timing, and the frame of a tuning spec.

What is particular to one kind of op comes from an `OpKind`.
"""
