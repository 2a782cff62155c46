"""Builds training data from a library. None of it needs torch."""
