"""Makes training data, and trains the Selector, the Crawler and the QA agent."""
