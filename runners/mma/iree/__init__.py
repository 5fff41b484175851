"""Matrix products in IREE: their forms, schedules and matchers."""
