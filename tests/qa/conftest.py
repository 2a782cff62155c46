from agents.scripted import command, owls, server
from qa.trials import trials
from sources.conftest import catalogue, standin

__all__ = ["catalogue", "command", "owls", "server", "standin", "trials"]
