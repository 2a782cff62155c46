"""PaSa's session-level PPO."""
