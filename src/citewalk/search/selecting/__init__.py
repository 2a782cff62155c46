"""Judging papers against the request."""
