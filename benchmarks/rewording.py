"""Do rewordings of one request select the same papers?

Each group in `rewordings.txt` is one request in several wordings, model-written. The figure is the
mean overlap (Jaccard) between the selections of two wordings, and the same for their best 20.
"""

from itertools import combinations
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


def overlap(lists: list[set[str]]) -> float:
    """Two empty selections count as no agreement, so that selecting nothing can't score."""
    return fmean(len(a & b) / max(len(a | b), 1) for a, b in combinations(lists, 2))


def main() -> None:
    options = arguments(__doc__).parse_args()
    figures: dict[str, list[tuple[float, float]]] = {}
    for collection, kind, wordings in groups():
        library = library_of(collection, options)
        results = [citewalk.find_papers(text, library=library) for text in wordings]
        selected = [{paper.id for paper in result.papers} for result in results]
        best = [{paper.id for paper in result.candidates[:TOP]} for result in results]
        figures.setdefault(kind, []).append(pair := (overlap(selected), overlap(best)))
        print(f"{pair[0]:.2f} {pair[1]:.2f} {[*map(len, selected)]} {wordings[0]}", flush=True)
    print(f"\n| What differs | Requests | Selected | Best {TOP} |\n|---|---|---|---|")
    for kind, pairs in figures.items():
        selected_mean, best_mean = map(fmean, zip(*pairs, strict=True))
        print(f"| {kind} | {len(pairs)} | {selected_mean:.2f} | {best_mean:.2f} |")


if __name__ == "__main__":
    main()
