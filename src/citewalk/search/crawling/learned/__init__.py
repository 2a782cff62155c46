"""The built-in Crawler's choices: what is on offer in a round, and the policy that picks."""
