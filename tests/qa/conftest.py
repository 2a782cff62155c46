from agents.scripted import command, owls, server

__all__ = ["command", "owls", "server"]
