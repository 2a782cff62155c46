"""Small files that once went wrong, each imported into a fresh library.

`cases/expected.json` says why each is there, how many `records` the library then holds, and the
`papers` that must each fit a stored paper of its own. Their people and papers are invented.
"""

import asyncio
import json
from dataclasses import replace
from pathlib import Path

import pytest

import citewalk
from citewalk.formats.fields.names import name_parts
from citewalk.workspace import Workspace

FOLDER = Path(__file__).with_name("cases")
CASES = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))


def plain(text):
    return " ".join(str(text).split()).removesuffix(".")


def fits(paper, cited, key, wanted):
    match key:
        case "title_has" | "abstract_has":
            return all(part in getattr(paper, key.removesuffix("_has")) for part in wanted)
        case "abstract_lacks":
            return not any(part in paper.abstract for part in wanted)
        case "authors":
            return [*map(name_parts, paper.authors)] == [*map(name_parts, wanted)]
        case "surnames":
            return [name_parts(name)[0] for name in paper.authors] == wanted
        case "ids":
            return set(wanted) <= set(paper.ids)
        case "not_ids":
            return set(wanted).isdisjoint(paper.ids)
        case "reference_titles":
            return set(wanted) <= {plain(entry.title) for entry in paper.references}
        case "cites":
            return set(wanted) <= cited
    return plain(getattr(paper, key)) == plain(wanted)


def stored(folder):
    """Each paper, and the titles of the library's papers that it cites."""
    with Workspace(str(folder)) as workspace:
        library = workspace.library
        papers = [*library.store.every_paper()]
        for paper, entries in zip(papers, asyncio.run(library.bibliographies(papers)), strict=True):
            found = asyncio.run(library.resolve(entries)) if entries else []
            yield (
                replace(paper, references=entries or ()),
                {plain(each.title) for each in found if each},
            )


@pytest.mark.parametrize("name", CASES)
def test_case(name, tmp_path):
    case, folder = CASES[name], tmp_path / "library"
    for file in filter(None, (case.get("after"), name)):
        assert citewalk.import_papers(FOLDER / file, folder, vectors=False).problems == []
    papers = [*stored(folder)]
    assert len(papers) == case["records"]
    for wanted in case["papers"]:
        fitting = [each for each in papers if all(fits(*each, *fact) for fact in wanted.items())]
        assert fitting, (wanted, papers[:3])
        papers.remove(fitting[0])
