"""Selector pairs: the gold papers among a search's hits, and other hits as hard negatives."""

from citewalk.core.paper import Paper
from citewalk.core.request import Request
from citewalk.evaluation.queries import LabelledQuery
from citewalk.models.language.templates import Templates, inert
from citewalk.search.selecting.model import select_prompt
from citewalk.search.selecting.reasons import topic_summary
from citewalk.search.selecting.verdicts import read_verdict, write_verdict
from citewalk.training.data.building import Builder, Made, chat
from citewalk.training.world import World

_POOL = 100


async def pairs_for(query: LabelledQuery, templates: Templates, builder: Builder) -> Made:
    """With a model, a pair is kept only if the model agrees, and the reason is the model's."""
    world, settings, random = World(query, builder.library), builder.recipe.data, builder.random
    hits = await world.plain_search(_POOL)
    listed = dict(zip(hits, world.gold_among(hits), strict=True))
    # Against top hits, gold that no search finds would teach that the worse match is relevant.
    if not (positives := [paper for paper in hits if listed[paper]]):
        return Made(dropped=["a search finds none of its relevant papers"])
    random(query.text).shuffle(positives)
    cited = await world.cited_by_source()
    others = [paper for paper in hits if not listed[paper] and paper.id not in cited]
    negatives = random(query.text).sample(others, min(settings.negatives, len(others)))
    made = Made()
    for relevant, papers in ((True, positives[: settings.positives]), (False, negatives)):
        for paper in papers:
            if (reason := await _reason(world.request, paper, relevant, builder)) is None:
                made.dropped.append("the model did not confirm the label")
                continue
            prompt = select_prompt(world.request, paper, templates)
            made.rows.append(
                {
                    "messages": chat(prompt, write_verdict(relevant, inert(reason))),
                    "query": query.text,
                    "title": paper.title,
                    "abstract": paper.abstract,
                    "relevant": relevant,
                    "source": min(query.scope.hidden, default=""),
                    **builder.origin(inherited=query.model_labelled),
                }
            )
    return made


async def _reason(request: Request, paper: Paper, relevant: bool, builder: Builder) -> str | None:
    if builder.model:
        reply = await builder.model.complete(select_prompt(request, paper, builder.prompts))
        if (verdict := read_verdict(reply.text)).accepted != relevant:
            return None
        if verdict.reason:
            return verdict.reason
    return topic_summary(request, paper, "yes" if relevant else "no")
