"""Sources of candidate bookings. They never prune."""
