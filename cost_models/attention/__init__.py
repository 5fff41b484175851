"""The cost model of the `attention` space."""
