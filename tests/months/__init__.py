"""Seeded months with a known right answer, for the search's tests and benchmark."""
