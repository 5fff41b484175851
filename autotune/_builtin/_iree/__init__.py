"""What the spaces that are tuned through IREE share: one build, and one tuning spec."""
