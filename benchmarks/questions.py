"""`ask` and `extract` with no model, on questions that the weights were not fitted on.

Name the parts to measure, or none for all. The readers' outputs are cached, but not for `speed`.
"""

import asyncio
import time
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from answer_sets import Case, Sets, is_right, overlaps_evidence
from query_sets import arguments

import citewalk
from citewalk.core.text import title_key
from citewalk.evaluation.metrics import estimate
from citewalk.formats.io.markup import parse_xml
from citewalk.qa import built_in
from citewalk.qa.answer import Answer
from citewalk.qa.asking import answer_question
from citewalk.qa.matching import list_f1, macro_f1
from citewalk.qa.question import understand
from citewalk.qa.sentences import Text
from citewalk.qa.tables.columns import columns_from
from citewalk.qa.tables.filling import fill
from citewalk.qa.tables.store import TableStore
from citewalk.workspace import Workspace

BANDS = ((0, 0.15), (0.15, 0.3), (0.3, 0.5), (0.5, 0.7), (0.7, 1.01))
COLUMNS = (
    "n: How many participants were enrolled?",
    "treatment: What intervention was tested?",
    "blind: Was the trial double-blind?",
    "who: Who took part? [children | adults | animals]",
    "outcomes: Which outcomes were measured?",
)
Tried = list[tuple[Case, Answer, Answer]]
"""Each case with its answer before the gate, and after it."""


def tried(sets: Sets, cases: Iterable[Case]) -> Tried:
    results = []
    for case in cases:
        found = built_in.attempt(case.question, case.texts, sets.workspace, named=case.named)
        papers = {text.paper.id: text for text in case.texts}
        quotes = (*found.answer.evidence, *found.answer.against, *found.nearest)
        letters = {id: letters_of(sets, case, papers[id]) for id in {each.id for each in quotes}}
        for each in quotes:
            if title_key(each.quote) not in letters[each.id]:
                print(f"  not word for word in {each.id}: {each.quote}")
        results.append((case, found.answer, found.gated()))
    return results


def letters_of(sets: Sets, case: Case, text: Text) -> str:
    """From the article's own XML where there is one, so that its reader is checked too."""
    if not text.has_body:
        return title_key(text.paper.text)
    return title_key("".join(parse_xml(sets.article(case.row["paper"])).itertext()))


def show(name: str, values: Iterable[float]) -> None:
    figures = [*map(float, values)]
    print(f"  {name}: {estimate(figures) if figures else 'none'} of {len(figures)}", flush=True)


def show_answers(results: Tried) -> None:
    answerable = [each for each in results if each[0].is_answerable]
    show("right with the gate off", (is_right(case, best) for case, best, _ in answerable))
    show("answered", (bool(given.answer) for *_, given in answerable))
    show("right if answered", (is_right(c, given) for c, _, given in answerable if given.answer))
    lacking = [bool(given.answer) for case, _, given in results if not case.is_answerable]
    show("answered where there is no answer", lacking)


def show_calibration(results: Tried) -> None:
    for low, high in BANDS:
        band = [
            (c, a)
            for c, a, _ in results
            if c.is_answerable and a.answer and low <= a.confidence < high
        ]
        show(f"right at a confidence from {low}", (is_right(*each) for each in band))


def show_macro_f1(results: Tried, true: Sequence[str]) -> None:
    given = [answer.answer for case, _, answer in results if case.is_answerable]
    print(f"  macro-F1, no answer being wrong: {macro_f1([*zip(given, true, strict=True)]):.3f}")


def with_lacking(sets: Sets, rows: list[dict], every: int) -> Tried:
    lacking = (sets.searched(row, answerable=False) for row in rows[::every])
    return tried(sets, [*map(sets.searched, rows), *lacking])


def factoids(sets: Sets, fitting: bool, every: int) -> None:
    results = with_lacking(sets, sets.bioasq("factoid", fitting)[::every], 2)
    show_answers(results)
    show_calibration(results)


def yes_or_no(sets: Sets, fitting: bool, every: int) -> None:
    rows = sets.bioasq("yes-no", fitting)[::every]
    results = tried(sets, map(sets.searched, rows))
    show_macro_f1(results, [row["answers"][0] for row in rows])
    show_answers(results)
    show_calibration(results)


def lists(sets: Sets, fitting: bool, _every: int) -> None:
    results = tried(sets, map(sets.searched, sets.bioasq("list", fitting)))
    given = [[item.answer for item in a.items] or [*filter(None, [a.answer])] for *_, a in results]
    show(
        "F1",
        (
            list_f1(items, case.row["items"])
            for items, (case, *_) in zip(given, results, strict=True)
        ),
    )
    lacking = (sets.searched(case.row, answerable=False) for case, *_ in results[::8])
    show("answered where there is no answer", (bool(a.answer) for *_, a in tried(sets, lacking)))
    show("taken for a list", (case.question.kind == "list" for case, *_ in results))


def trials(sets: Sets, fitting: bool, _every: int) -> None:
    rows = sets.trials(fitting)[:200]
    results = tried(sets, (sets.trial(row, place % 4) for place, row in enumerate(rows)))
    show_macro_f1(results, [row["answer"] for row in rows])
    show("answered", (bool(given.answer) for *_, given in results))
    show("right", (given.answer == case.row["answer"] for case, _, given in results))
    show(
        "right in the wording not fitted on",
        (a.answer == c.row["answer"] for c, _, a in results[3::4]),
    )
    show(
        "first quote overlaps the evidence",
        (bool(a.evidence) and overlaps_evidence(a.evidence[0].quote, c.row) for c, _, a in results),
    )


def other_fields(sets: Sets, fitting: bool, _every: int) -> None:
    results = tried(sets, sets.own(fitting))
    print(" put to the demo library")
    show_answers([each for each in results if not each[0].named])
    print(" put to one paper, as a table's cells are")
    show_answers([each for each in results if each[0].named])


def speed(sets: Sets, fitting: bool, every: int) -> None:
    """Processor time, with full texts in the table."""
    rows = sets.bioasq("factoid", fitting)[:: 16 * every]
    ids = [*dict.fromkeys(row["paper"] for row in sets.trials(fitting))][: 50 // every**2]
    with Workspace(sets.workspace.location, cached=False) as workspace:
        asyncio.run(answer_question(understand(rows[0]["question"]), workspace))  # loads the models
        started = time.process_time()
        for row in rows:
            asyncio.run(answer_question(understand(row["question"]), workspace))
        question = (time.process_time() - started) / len(rows)
    with TemporaryDirectory() as name:
        for number, id in enumerate(ids):
            Path(name, f"{number}.nxml").write_bytes(sets.article(id))
        citewalk.import_papers([*Path(name).glob("*.nxml")], Path(name, "library"), vectors=False)
        with (
            Workspace(str(Path(name, "library")), cached=False) as workspace,
            closing(TableStore(Path(name), "run")) as store,
        ):
            papers, started = [*workspace.library.store.every_paper()], time.process_time()
            options = {"sources": (), "model": None, "progress": lambda *_: None}
            asyncio.run(fill(store, papers, columns_from(COLUMNS), workspace, **options))
            cell = (time.process_time() - started) / len(papers) / len(COLUMNS)
    print(f"  a question: {question:.2f} s of {len(rows)}")
    print(f"  a cell: {cell:.2f} s of {len(papers)} papers, or {cell / question:.2f} questions")


PARTS = {each.__name__: each for each in (factoids, yes_or_no, lists, trials, other_fields, speed)}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--every", type=int, default=2, help="take every Nth factoid and yes/no")
    parser.add_argument("--fitting", action="store_true", help="measure the fitting questions")
    options = parser.parse_args()
    sets = Sets(options.data, options.libraries)
    for part in options.parts or PARTS:
        print(part)
        PARTS[part](sets, options.fitting, options.every)


if __name__ == "__main__":
    main()
