"""The address of a library on OpenSearch."""

import re
from dataclasses import dataclass

from citewalk.core.errors import UsageError

_NODE = r"(?:[\w.-]+|\[[0-9a-f:]+\])(?::\d{1,5})?"
_URL = re.compile(rf"(https?)://({_NODE}(?:,{_NODE})*)/([a-z0-9][a-z0-9_.-]{{0,199}})/?", re.ASCII)


@dataclass(frozen=True, slots=True)
class Address:
    scheme: str
    nodes: str
    """Hosts with their ports, separated by commas."""
    index: str

    def __str__(self) -> str:
        return f"{self.scheme}://{self.nodes}/{self.index}"


def is_url(location: str) -> bool:
    return "://" in location


def parse_address(url: str) -> Address:
    if "@" in url:
        raise UsageError(
            "A run stores its library's address, so that may hold no password. "
            "Set CITEWALK_OPENSEARCH_USER and CITEWALK_OPENSEARCH_PASSWORD."
        )
    match = _URL.fullmatch(url.strip().lower())
    if not match or any(int(port) > 65535 for port in re.findall(r":(\d+)(?:,|$)", match[2])):
        raise UsageError("Write a library on OpenSearch as http://HOST:9200/NAME, or with https.")
    return Address(*match.groups())
