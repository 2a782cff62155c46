"""Language models: on a server or local, with a cache and a token budget."""
