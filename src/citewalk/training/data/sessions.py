"""Crawler sessions to imitate, as PaSa makes them."""

from citewalk.core.paper import Paper
from citewalk.evaluation.queries import LabelledQuery
from citewalk.models.language.templates import Templates, inert
from citewalk.search.crawling.grammar import read_session, write_session
from citewalk.search.crawling.model import QUERIES
from citewalk.search.crawling.queries import sub_queries
from citewalk.search.crawling.sessions import Sampling, Sections, expand_prompt, search_prompt
from citewalk.search.run.actions import Expand, Search
from citewalk.training.data.building import Builder, Made, chat
from citewalk.training.world import World

_EXPANDED = 2


async def sessions_for(query: LabelledQuery, templates: Templates, builder: Builder) -> Made:
    world = World(query, builder.library)
    if not await world.gold():
        return Made(dropped=["no relevant paper is in the library"])
    request, hits = world.request, builder.recipe.ppo.hits
    if not (searches := await _searches(world, builder)):
        return Made(dropped=["no search could be written"])
    prompt = search_prompt(request, QUERIES, templates, Sampling())
    chats = [chat(prompt, write_session("Search", searches))]
    found = await world.act([Search(text, hits, request.authors) for text in searches])
    found.append(await world.plain_search(_EXPANDED, with_references=True))
    papers = list({paper.id: paper for each in found for paper in each}.values())
    for paper, sections in (await world.expandable(papers))[:_EXPANDED]:
        names = await _worth_expanding(world, paper, sections, builder)
        prompt = expand_prompt(request, paper, sections, templates, Sampling())
        chats.append(chat(prompt, write_session("Expand", names)))
    about = {"query": query.text, "source": min(query.scope.hidden, default="")}
    origin = builder.origin(inherited=query.model_labelled)
    return Made([{"messages": messages, **about, **origin} for messages in chats])


async def _searches(world: World, builder: Builder) -> list[str]:
    """A model's, or else the built-in Crawler's and one for a survey."""
    if builder.model:
        prompt = search_prompt(world.request, QUERIES, builder.prompts, Sampling())
        reply = await builder.model.complete(prompt)
        written = [
            each.text for each in read_session("Search", reply.text, cut=reply.cut).arguments
        ]
    elif keywords := world.request.keywords:
        parts = sub_queries(keywords, 2)
        written = [keywords, *parts, f"survey of {(parts or [keywords])[0]}"]
    else:
        return []
    return [inert(text) for text in dict.fromkeys(written)][:QUERIES]


async def _worth_expanding(
    world: World, paper: Paper, sections: Sections, builder: Builder
) -> list[str]:
    """Every section that cites a gold paper, and by chance a few others."""
    random = builder.random(world.query.text + paper.id)
    cited = await world.act([Expand(paper.id, places) for places in sections.values()])
    return [
        inert(name)
        for name, papers in zip(sections, cited, strict=True)
        if any(world.gold_among(papers)) or random.random() < builder.recipe.data.other_sections
    ]
