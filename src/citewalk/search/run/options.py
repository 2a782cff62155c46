"""Everything that a user chose for one search. A run stores it, so it never holds a key."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from citewalk.core.errors import UsageError
from citewalk.core.spec import AgentModels, Method, Setup
from citewalk.core.text import clean
from citewalk.models.language.opening import refuse_without_model
from citewalk.search.run.effort import EFFORTS, NORMAL, Effort
from citewalk.workspace import library_location


@dataclass(frozen=True, kw_only=True)
class Options(Method, AgentModels):
    library: str = ""
    """An absolute path, `DEMO`, or "" for the live services alone."""
    sources: tuple[str, ...] = ()
    hidden: tuple[str, ...] = ()

    @classmethod
    def of(cls, setup: Setup, method: Method) -> Self:
        """With paths, languages and types in the one spelling that holds from any folder."""
        spelt: dict[str, Any] = {
            "library": library_location(setup.library, setup.demo),
            "sources": setup.sources,
            "templates": setup.templates and str(Path(setup.templates).resolve()),
            "languages": tuple(map(_language, method.languages)),
            "types": tuple(map(_publication_type, method.types)),
        }
        return cls(**setup.part(AgentModels) | method.part(Method) | spelt)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.max_seconds is not None and not self.max_seconds > 0:
            raise UsageError(f"max-seconds must be above 0, not {self.max_seconds}.")
        if self.screen and not self.library:
            raise UsageError("Screening ranks a whole library. Name one with --library.")
        if self.verbatim and len(self.sources) + bool(self.library) != 1:
            raise UsageError("A verbatim query goes to one place. Name one --source or --library.")
        if any(sign in (self.base_url or "") for sign in "@?"):
            raise UsageError("A run stores --base-url, so it may hold no password or query.")
        if self.preset and self.effort != NORMAL:
            raise UsageError("A preset sets its own amounts. Leave out --effort.")
        if not self.models:
            refuse_without_model(
                preset=self.preset,
                ensemble=self.ensemble if self.ensemble > 1 else None,
                base_url=self.base_url,
                templates=self.templates,
                max_tokens=self.max_tokens,
            )

    @property
    def amounts(self) -> Effort:
        return EFFORTS[self.effort]

    @property
    def judges_all(self) -> bool:
        return self.screen or bool(self.preset)


def _language(name: str) -> str:
    from citewalk.formats.fields.languages import language_code

    if code := language_code(name):
        return code
    raise UsageError(f'Unknown language "{name}". Give its English name or a code such as "en".')


def _publication_type(name: str) -> str:
    from citewalk.formats.fields.publication_types import known_types

    name = clean(name).lower()
    return [*known_types([name, name.removesuffix("s")]), name][0]
