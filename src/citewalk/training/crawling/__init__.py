"""Trains the built-in Crawler's policy, in NumPy: imitation, then session-level PPO."""
