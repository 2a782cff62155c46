"""A loopback stand-in for the live services, as harsh as they are documented to be.

It serves a library in each service's own request and reply shapes. Its replies are made up after
the services' documentation and the recorded replies, so it can't show that they still hold.
"""

from sources.standin.catalogue import Catalogue
from sources.standin.server import StandIn
from sources.standin.wire import Reply

__all__ = ["Catalogue", "Reply", "StandIn"]
