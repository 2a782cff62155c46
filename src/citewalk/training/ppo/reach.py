"""How much of the labelled queries' gold a Crawler could find in the library."""

from collections.abc import Sequence

from citewalk.evaluation.queries import LabelledQuery
from citewalk.library.library import Library
from citewalk.search.run.actions import Expand
from citewalk.training.world import World

_SAMPLE, _HITS, _EXPANDED = 30, 25, 10


async def with_gold(queries: Sequence[LabelledQuery], library: Library) -> list[LabelledQuery]:
    """Those for which at least one relevant paper exists."""
    return [query for query in queries if await World(query, library).gold()]


async def describe_reach(queries: Sequence[LabelledQuery], library: Library) -> str:
    total = present = searched = linked = 0
    for query in (sample := queries[:_SAMPLE]):
        world = World(query, library)
        hits = await world.plain_search(_HITS)
        citing = await world.plain_search(_EXPANDED, with_references=True)
        cited = [p for each in await world.act([Expand(p.id) for p in citing]) for p in each]
        total += len(query.relevant)
        present += len(await world.gold())
        searched += len(query.relevant.intersection(query.label(hits)))
        linked += len(query.relevant.intersection(query.label(hits + cited)))
    return (
        f"Reachable gold, for {len(sample)} of these queries: {present / total:.0%} is in the "
        f"library, {searched / total:.0%} in the best {_HITS} hits of a plain search, and "
        f"{linked / total:.0%} with what the best {_EXPANDED} bibliographies cite."
    )
