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
    parts: int = 3
    """The opening's searches for parts of a long request."""
    part_hits: int = 40
    examples: int = 8
    """The best papers that a follow-up search is made from."""
    bibliography_hits: int = 50
    """Papers sought for their bibliographies, in a library where few have one."""
    followed: int = 50
    """The best papers whose links may be followed."""
    citing: int = 15
    worth: int = 4000
    """What finding every wanted paper is worth to the policy, where following a link costs 1."""


QUICK, NORMAL = "quick", "normal"
EFFORTS = {
    QUICK: Effort(
        judged=5,
        steering=0,
        embedded=30,
        rounds=2,
        hits=100,
        parts=1,
        examples=0,
        bibliography_hits=8,
        followed=15,
        citing=8,
        worth=800,
    ),
    NORMAL: Effort(),
    "thorough": Effort(
        judged=300,
        least_judged=150,
        embedded=400,
        rounds=4,
        hits=400,
        parts=6,
        part_hits=80,
        bibliography_hits=80,
        followed=100,
        citing=30,
        worth=16_000,
    ),
}
