"""The parts of a paper's body that bear on a request, for the full-text stage."""

import math
from collections import Counter
from dataclasses import replace

from citewalk.core.document import Document, Passage
from citewalk.core.request import Request
from citewalk.text.passages import excerpt, stems

_ON_THE_TOPIC, _MOST, _LONGEST = 3, 12, 1200


def bearing_passages(body: Document, request: Request) -> tuple[Passage, ...]:
    """The best few on the topic and the best on each condition, in the paper's order."""
    held = [stems(passage.labelled or passage.text) for passage in body.passages]
    holders = Counter(stem for each in held for stem in each)
    foci = [(request.topic, _ON_THE_TOPIC), *((each.text, 1) for each in request.conditions)]
    chosen: dict[int, str] = {}
    for focus, most in foci:
        wanted = stems(focus)
        scores = [
            math.fsum(math.log(1 + len(held) / holders[stem]) for stem in each & wanted)
            for each in held
        ]
        for place in sorted(range(len(held)), key=lambda place: -scores[place])[:most]:
            if scores[place] and len(chosen) < _MOST:
                chosen[place] = f"{chosen.get(place, '')} {focus}"
    return tuple(
        replace(body.passages[place], text=excerpt(body.passages[place].text, focus, _LONGEST))
        for place, focus in sorted(chosen.items())
    )
