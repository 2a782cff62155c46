"""One search's state, and how it is stored."""
