"""Literature search that follows citations."""
