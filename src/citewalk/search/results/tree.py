"""A run as PaSa's result tree, which PaSa's own scoring script reads."""

from collections.abc import Sequence
from typing import Any

from citewalk.core.paper import SECTION_SEPARATOR
from citewalk.search.crawling.pasa import selector_score
from citewalk.search.crawling.sessions import WHOLE_BIBLIOGRAPHY
from citewalk.search.run.actions import Action, Citing, Expand, Search, Verbatim, kind_of
from citewalk.search.run.state import Run
from citewalk.search.run.values import Candidate

Node = dict[str, Any]


def result_tree(run: Run, gold_titles: Sequence[str] = ()) -> Node:
    """Each paper stands once, under the action that found it first."""
    root = _node(run.request.text, "", "", -1, "Root", 0.0)
    for step in run.steps:
        if isinstance(step.action, Search):
            root["child"][step.action.query] = []
    firsts = [
        (min(candidate.findings, key=lambda each: (each.step.number, each.rank)), candidate)
        for candidate in run.candidates
        if candidate.findings
    ]
    firsts.sort(key=lambda pair: (pair[0].step.number, pair[0].rank, pair[1].paper.id))
    nodes: dict[Candidate | None, Node] = {}
    for finding, candidate in firsts:
        action, paper = finding.step.action, candidate.paper
        linked = run.find(action.paper) if isinstance(action, Expand | Citing) else None
        parent = nodes.get(linked, root)
        place = "local_paper_db" if finding.source == "library" else finding.source
        source = f"{'Search' if parent is root else 'Expand'} SearchFrom:{place}"
        nodes[candidate] = _node(
            paper.label,
            paper.id_in("arxiv"),
            paper.abstract,
            parent["depth"] + 1,
            source,
            selector_score(candidate),
        )
        parent["child"].setdefault(_branch(action), []).append(nodes[candidate])
        if parent is not root:
            parent["extra"]["expand"] = "success"
    for _, candidate in firsts:
        _note_in_sections(run, candidate, nodes)
    crawled = [candidate for _, candidate in firsts]
    root["extra"] = {
        "touch_ids": [c.paper.id_in("arxiv") or c.paper.id for c in crawled],
        "crawler_recall_papers": [c.paper.label for c in crawled],
        "recall_papers": [
            c.paper.label for c in crawled if c.judgement and c.judgement.decision == "yes"
        ],
        "answer": list(gold_titles),
    }
    return root


def _node(title: str, arxiv_id: str, abstract: str, depth: int, source: str, score: float) -> Node:
    return {
        "title": title,
        "arxiv_id": arxiv_id,
        "depth": depth,
        "child": {},
        "abstract": abstract,
        "sections": "",
        "source": source,
        "select_score": score,
        "extra": {},
    }


def _note_in_sections(run: Run, cited: Candidate, nodes: dict[Candidate | None, Node]) -> None:
    """A run keeps no bibliographies, so `sections` holds what was expanded and resolved."""
    for action in dict.fromkeys(finding.step.action for finding in cited.findings):
        if isinstance(action, Expand) and (citing := nodes.get(run.find(action.paper))):
            citing["sections"] = citing["sections"] or {}
            citing["sections"].setdefault(_branch(action), []).append(cited.paper.label)
            citing["extra"].setdefault("expand", "not expand")


def _branch(action: Action) -> str:
    if isinstance(action, Search | Verbatim):
        return action.query
    if isinstance(action, Expand):
        return "; ".join(action.sections).replace(SECTION_SEPARATOR, " ") or WHOLE_BIBLIOGRAPHY
    return kind_of(action).capitalize()
