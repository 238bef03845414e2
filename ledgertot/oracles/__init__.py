"""The judges: the only code that may refuse a booking."""
