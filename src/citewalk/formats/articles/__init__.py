"""Whole articles."""
