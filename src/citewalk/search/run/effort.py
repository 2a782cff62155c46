"""How much a search does. These are counts, so the same search gives the same list."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Effort:
    judged: int = 100
    """The most papers judged, unless the user sets a number."""
    least_judged: int = 40
    """After so many, judging ends once the yield has levelled off."""
    steering: int = 20
    """The best papers that are judged before each round."""
    embedded: int = 120
    """The best papers that get a vector where the source has none."""
    rounds: int = 3
    hits: int = 150
    sub_queries: int = 3
    sub_query_hits: int = 40
    examples: int = 8
    """The best papers that a follow-up search is made from."""
    acronyms: bool = True
    bibliography_hits: int = 30
    """Papers sought for their bibliographies, in a library where few have one."""
    followed: int = 50
    """The best papers whose links are followed."""
    references: int = 40
    """About how many of one paper's references are fetched."""
    citing: int = 15
    least_yield: int = 3
    """A round that brings fewer papers into the best `followed` is the last."""


QUICK, NORMAL = "quick", "normal"
EFFORTS = {
    QUICK: Effort(
        judged=5,
        steering=0,
        embedded=30,
        rounds=2,
        hits=100,
        sub_queries=1,
        examples=0,
        acronyms=False,
        bibliography_hits=8,
        followed=15,
        references=15,
        citing=8,
    ),
    NORMAL: Effort(),
    "thorough": Effort(
        judged=300,
        least_judged=150,
        embedded=400,
        rounds=4,
        hits=400,
        sub_queries=6,
        sub_query_hits=80,
        bibliography_hits=50,
        followed=100,
        references=60,
        citing=30,
        least_yield=2,
    ),
}
