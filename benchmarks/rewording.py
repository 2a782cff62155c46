"""Do rewordings of one request select the same papers?

Each group in `rewordings.txt` is one request in several wordings, model-written. The figures are
means over pairs of wordings.
"""

from itertools import permutations
from pathlib import Path
from statistics import fmean

from query_sets import arguments, library_of

import citewalk

TOP = 20


def groups() -> list[tuple[str, str, list[str]]]:
    """The collection, what differs between the wordings, and the wordings."""
    blocks = Path(__file__).with_name("rewordings.txt").read_text(encoding="utf-8").split("\n\n")
    lines = [block.strip().splitlines() for block in blocks]
    return [(*heading.split(), wordings) for heading, *wordings in lines]


def agreement(one: citewalk.Result, other: citewalk.Result) -> tuple[float, float, float]:
    """An empty selection agrees with nothing, so that selecting nothing can't score."""
    yes, others = ({paper.id for paper in result.papers} for result in (one, other))
    kept = {paper.id for paper in other.candidates if paper.judgement in ("yes", "maybe")}
    best, rivals = ({paper.id for paper in result.candidates[:TOP]} for result in (one, other))
    return (
        len(yes & others) / max(len(yes | others), 1),
        len(yes & kept) / max(len(yes), 1),
        len(best & rivals) / max(len(best | rivals), 1),
    )


def means(rows: list[tuple[float, ...]]) -> tuple[float, ...]:
    return tuple(map(fmean, zip(*rows, strict=True)))


def main() -> None:
    options = arguments(__doc__).parse_args()
    figures: dict[str, list[tuple[float, ...]]] = {}
    for collection, kind, wordings in groups():
        library = library_of(collection, options)
        results = [citewalk.find_papers(text, library=library) for text in wordings]
        row = means([agreement(*pair) for pair in permutations(results, 2)])
        figures.setdefault(kind, []).append(row)
        print(*(f"{value:.2f}" for value in row), wordings[0], flush=True)
    print(f"\n| What differs | Requests | Overlap of yes | Yes or maybe | Overlap of best {TOP} |")
    for kind, rows in figures.items():
        print(f"| {kind} | {len(rows)} |", *(f"{value:.2f} |" for value in means(rows)))


if __name__ == "__main__":
    main()
