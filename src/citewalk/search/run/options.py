"""Everything that a user chose for one search. A run stores it, so it never holds a key."""

from dataclasses import dataclass
from typing import Any

from citewalk.core.errors import UsageError
from citewalk.models.language.opening import refuse_without_model
from citewalk.search.run.effort import EFFORTS, NORMAL, Effort

DEFAULT_DEPTH = 2


@dataclass(frozen=True, slots=True)
class Options:
    library: str = ""
    """An absolute path, `DEMO`, or "" for the live services alone."""
    sources: tuple[str, ...] = ()
    effort: str = NORMAL
    depth: int = DEFAULT_DEPTH
    max_papers: int | None = None
    """None judges as many as the effort allows, and fewer once the yield has run out."""
    max_seconds: float | None = None
    languages: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    hidden: tuple[str, ...] = ()
    screen: bool = False
    """Rank every paper in the library."""
    verbatim: bool = False
    model: str = ""
    crawler_model: str = ""
    selector_model: str = ""
    base_url: str = ""
    ensemble: int = 1
    preset: str = ""
    templates: str = ""
    max_tokens: int | None = None

    def __post_init__(self) -> None:
        least = {"depth": 0, "max_papers": 0, "ensemble": 1, "max_tokens": 1}
        for name, bound in least.items():
            if (value := getattr(self, name)) is not None and value < bound:
                raise UsageError(f"{name.replace('_', '-')} must be {bound} or more, not {value}.")
        if self.effort not in EFFORTS:
            raise UsageError(f'Unknown effort "{self.effort[:40]}". Known: {", ".join(EFFORTS)}.')
        if self.max_seconds is not None and not self.max_seconds > 0:
            raise UsageError(f"max-seconds must be above 0, not {self.max_seconds}.")
        if self.screen and not self.library:
            raise UsageError("Screening ranks a whole library. Name one with --library.")
        if self.verbatim and (len(self.sources) != 1 or self.library):
            raise UsageError("A verbatim query goes to one service. Name it alone with --source.")
        if any(sign in self.base_url for sign in "@?"):
            raise UsageError("A run stores --base-url, so it may hold no password or query.")
        if self.preset and self.effort != NORMAL:
            raise UsageError("A preset sets its own amounts. Leave out --effort.")
        if not self.uses_model:
            refuse_without_model(
                preset=self.preset,
                ensemble=self.ensemble if self.ensemble > 1 else None,
                **self._for_any_model,
            )

    @property
    def amounts(self) -> Effort:
        return EFFORTS[self.effort]

    @property
    def judges_all(self) -> bool:
        return self.screen or bool(self.preset)

    @property
    def uses_model(self) -> bool:
        return bool(self.model or self.crawler_model or self.selector_model)

    @property
    def for_questions(self) -> dict[str, Any]:
        """A server's model, as the arguments of `answer_question`."""
        return {"model": self.model, **self._for_any_model} if self.model else {}

    @property
    def _for_any_model(self) -> dict[str, Any]:
        return {
            name: getattr(self, name) or None for name in ("base_url", "templates", "max_tokens")
        }
