"""Benchmark readers, metrics and baselines."""
