"""One search over a whole workload, within a total of runner calls."""
