"""How a paper was found, in terms that a result can show."""

from dataclasses import dataclass
from typing import Any

from citewalk.core.paper import SECTION_SEPARATOR
from citewalk.core.text import shorten
from citewalk.search.run.actions import Citing, Expand, Search, Verbatim, kind_of
from citewalk.search.run.state import Run
from citewalk.search.run.values import FILES, SEEDS, WHOLE_LIBRARY, Candidate, Finding


@dataclass(frozen=True, slots=True, kw_only=True)
class FoundBy:
    """One step of a paper's trail."""

    action: str
    """search, verbatim, lookup, expand (`paper` cites it), citing (it cites `paper`), seed,
    library or file."""
    source: str
    query: str = ""
    rank: int = 0
    """Its place among the query's hits, from 1."""
    paper: str = ""
    title: str = ""
    sections: tuple[str, ...] = ()
    sentence: str = ""
    """What `paper` says where it first cites it, if its text is at hand."""

    def to_dict(self) -> dict[str, Any]:
        values = ((name, getattr(self, name)) for name in self.__slots__)
        return {
            name: list(value) if name == "sections" else value for name, value in values if value
        }

    def __str__(self) -> str:
        title = shorten(self.title, 60)
        if self.action == "expand":
            places = [section.split(SECTION_SEPARATOR)[-1] for section in self.sections[:2]]
            return f"cited by “{title}”" + (
                f" in {shorten(', '.join(places), 60)}" if places else ""
            )
        if self.action == "citing":
            return f"cites “{title}”"
        if self.rank:
            return f"search “{shorten(self.query, 60)}” (#{self.rank} in {self.source})"
        if self.action == "file":
            return f"in {self.source}"
        return {"seed": "your seed", "library": "in the library"}.get(self.action, "looked up")


def trail(run: Run, candidate: Candidate) -> tuple[FoundBy, ...]:
    """In the order in which it happened."""
    return tuple(dict.fromkeys(_found_by(run, finding) for finding in candidate.findings))


def _found_by(run: Run, finding: Finding) -> FoundBy:
    action, source = finding.step.action, finding.source
    kind = kind_of(action)
    if isinstance(action, Search | Verbatim):
        by = " ".join(f"by {name}" for name in getattr(action, "authors", ()))
        query = f"{action.query} {by}".strip()
        return FoundBy(action=kind, source=source, query=query, rank=finding.rank)
    if isinstance(action, Expand | Citing):
        via = run.paper(action.paper)
        return FoundBy(
            action=kind,
            source=source,
            paper=via.id,
            title=via.label,
            sections=finding.sections,
            sentence=finding.mentions[0].sentence if finding.mentions else "",
        )
    given: dict[object, str] = {SEEDS: "seed", WHOLE_LIBRARY: "library", FILES: "file"}
    return FoundBy(action=given.get(action, kind), source=source)


def citation_links(run: Run) -> list[tuple[str, str]]:
    """(citing, cited) for each citation that the crawl followed."""
    links = (
        (run.paper(action.paper).id, candidate.paper.id)[:: 1 if isinstance(action, Expand) else -1]
        for candidate in run.candidates
        for finding in candidate.findings
        if isinstance(action := finding.step.action, Expand | Citing)
    )
    return [(citing, cited) for citing, cited in dict.fromkeys(links) if citing != cited]
