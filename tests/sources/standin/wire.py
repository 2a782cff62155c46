"""Requests and replies as the stand-in's services see them."""

import json
from dataclasses import dataclass, field
from html import escape


@dataclass
class Request:
    service: str
    method: str
    path: str
    address: str
    lists: dict[str, list[str]]
    headers: dict[str, str]
    json: object
    at: float

    @property
    def params(self):
        return {name: values[-1] for name, values in self.lists.items()}


@dataclass
class Reply:
    body: bytes | str = b""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


def as_json(value, status=200, **headers):
    named = {name.replace("_", "-"): str(text) for name, text in headers.items()}
    return Reply(json.dumps(value), status, {"Content-Type": "application/json", **named})


def tag(name, text):
    return f"<{name}>{escape(str(text))}</{name}>" if text else ""
