"""GRPO for the QA agent, with exact match as the reward."""
