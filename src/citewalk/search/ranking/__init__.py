"""Ordering a run's candidates."""
