"""Scenarios: reading, layering and checking the settings of a study."""
