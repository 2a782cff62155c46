"""Choosing searches and citations to follow, and carrying them out."""
