"""Attention in IREE: its forms, schedules and matchers."""
