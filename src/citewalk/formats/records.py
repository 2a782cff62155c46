"""What a reader yields."""

from dataclasses import dataclass

from citewalk.core.paper import Paper


@dataclass(frozen=True, slots=True)
class Problem:
    """A record that could not be read."""

    where: str
    """The file and the place in it, such as "refs.jsonl:12"."""
    message: str

    def __str__(self) -> str:
        return f"{self.where}: {self.message}"


@dataclass(frozen=True, slots=True)
class Deletion:
    """A publisher's notice that a record is withdrawn from its database."""

    id: str


Record = Paper | Problem | Deletion
