"""What the crawl asks of a Crawler."""

from typing import Protocol

from citewalk.search.run.actions import Action
from citewalk.search.run.state import Run


class Crawler(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def reads(self) -> int:
        """How many of the best candidates it wants judged before each round."""

    async def next_actions(self, run: Run) -> list[Action]:
        """What to do next, most promising first. No action is Stop."""
