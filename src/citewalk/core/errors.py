"""Failures that a user can act on. Each message is one line that names the cause and the fix."""

BUG = "citewalk ran into a fault of its own. Its terminal has the details."


class CitewalkError(Exception):
    """The work could not be done."""


class UsageError(CitewalkError, ValueError):
    """The arguments make no sense, so nothing was tried."""


class SourceError(CitewalkError):
    """A source could not answer. This is an outage, never an empty result."""


class NoSuchRun(CitewalkError):
    """No stored run has this name."""
