"""The user's own papers: the store, its links, and the indexes derived from it."""
