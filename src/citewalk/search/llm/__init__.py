"""The Crawler and the Selector as language models."""
