"""The evidence table: a run's selected papers down, and the user's questions across."""
