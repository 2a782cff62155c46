"""The crawl: what to do next, doing it, judging and ranking what it finds."""
