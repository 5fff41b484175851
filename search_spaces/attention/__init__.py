"""The `attention` space: IREE's schedules for fused attention on AMD's matrix instructions."""
