"""Plays search and expand sessions for labelled queries, and puts each reward on its token."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from random import Random

from citewalk.core.errors import CitewalkError
from citewalk.core.language_model import Completion, Prompt
from citewalk.core.paper import Paper
from citewalk.core.request import Selector
from citewalk.evaluation.queries import LabelledQuery
from citewalk.library.library import Library
from citewalk.models.language.generation import encode
from citewalk.search.crawling.grammar import Kind, read_session
from citewalk.search.crawling.model import QUERIES
from citewalk.search.crawling.sessions import (
    Sampling,
    Sections,
    expand_prompt,
    expansion,
    search_for,
    search_prompt,
)
from citewalk.search.run.actions import Action
from citewalk.training.policy import Policy
from citewalk.training.ppo.objective import action_reward
from citewalk.training.recipe import Ppo
from citewalk.training.world import World

Offer = tuple[Paper, Sections]


@dataclass(slots=True)
class Session:
    prompt: list[int]
    reply: Completion
    rewards: list[float]
    """One for each token of the reply."""
    children: list[tuple[int, list[int]]] = field(default_factory=list)
    """The token of an action, and the prompt of a session that the action opened."""
    actions: int = 0
    valid: bool = False


@dataclass(slots=True)
class Crawl:
    """One query's sessions, which share a queue."""

    world: World
    sessions: list[Session] = field(default_factory=list)
    queue: dict[str, Paper] = field(default_factory=dict)
    frontier: list[Offer] = field(default_factory=list)
    expanded: set[str] = field(default_factory=set)

    @property
    def figures(self) -> dict[str, float]:
        query = self.world.query
        found = query.relevant.intersection(query.label(list(self.queue.values())))
        recall, actions = len(found) / len(query.relevant), sum(s.actions for s in self.sessions)
        return {
            "reward": sum(sum(session.rewards) for session in self.sessions),
            "recall": recall,
            "actions": actions,
            "recall_per_action": recall / max(actions, 1),
            "valid": sum(session.valid for session in self.sessions) / len(self.sessions),
        }


@dataclass(frozen=True, slots=True)
class Rollouts:
    policy: Policy
    library: Library
    selector: Selector | None
    settings: Ppo

    async def play(self, queries: Sequence[LabelledQuery], random: Random | None) -> list[Crawl]:
        """With `random`, a step of training. Without, a greedy crawl of each query on its own."""
        settings, templates = self.settings, self.policy.templates
        sampling = Sampling(
            settings.temperature if random else 0, reply_tokens=settings.reply_tokens
        )
        crawls = [Crawl(World(query, self.library)) for query in queries]
        prompts = [search_prompt(c.world.request, QUERIES, templates, sampling) for c in crawls]
        await self._play([(crawl, None) for crawl in crawls], prompts)
        for _ in range(settings.layers):
            shares = [[(c, offer) for offer in await self._next_papers(c, random)] for c in crawls]
            in_turn = [start for starts in zip_longest(*shares) for start in starts if start]
            starts = in_turn[: settings.expansions] if random else in_turn
            await self._play(starts, [self._prompt(c, offer, sampling) for c, offer in starts])
        return crawls

    async def _next_papers(self, crawl: Crawl, random: Random | None) -> list[Offer]:
        """What the last layer found. Few papers may have a bibliography, so as in a search,
        the library's best matches that have one fill the places that are left."""
        share = -(-self.settings.expansions // self.settings.queries)
        offers, crawl.frontier = crawl.frontier, []
        if random:
            random.shuffle(offers)
        if len(offers) < share:
            wanted = share + len(crawl.expanded)
            papers = await crawl.world.plain_search(wanted, with_references=True)
            offers += await self._offers(crawl, papers)
        fresh = {
            paper.id: (paper, each) for paper, each in offers if paper.id not in crawl.expanded
        }
        return list(fresh.values())[:share]

    async def _play(
        self, starts: Sequence[tuple[Crawl, Offer | None]], prompts: list[Prompt]
    ) -> None:
        replies = self.policy.complete(prompts)
        for (crawl, offer), prompt, reply in zip(starts, prompts, replies, strict=True):
            session = Session(encode(self.policy.tokenizer, prompt), reply, [])
            crawl.sessions.append(session)
            crawl.expanded.update([offer[0].id] if offer else [])
            await self._reward(session, crawl, offer)

    async def _reward(self, session: Session, crawl: Crawl, offer: Offer | None) -> None:
        settings, reply, tokenizer = self.settings, session.reply, self.policy.tokenizer
        kind: Kind = "Expand" if offer else "Search"
        read, ids = read_session(kind, reply.text, cut=reply.cut), reply.token_ids
        # By offset in the text, since a marker's bracket can fuse with what stands before it.
        ends = [len(tokenizer.decode(ids[:end])) for end in range(1, len(ids))]
        session.rewards = [0.0] * len(ids)
        session.actions, session.valid = len(read.arguments), read.stop is not None
        for number, argument in enumerate(read.arguments):
            action: Action | None = (
                expansion(*offer, argument.text)
                if offer
                else search_for(crawl.world.request, argument.text, settings.hits)
            )
            runs = action and number < settings.actions
            found = (await crawl.world.act([action]))[0] if action and runs else []
            new = {paper.id: paper for paper in found if paper.id not in crawl.queue}
            crawl.queue |= new
            relevant = await self._relevant(crawl, list(new.values()))
            token = bisect_right(ends, argument.end)
            session.rewards[token] += action_reward(len(relevant), settings.alpha, settings.cost)
            offers = await self._offers(crawl, list(new.values()))
            crawl.frontier += offers
            likeliest = sorted(offers, key=lambda offer: offer[0].id not in relevant)
            session.children += [
                (token, encode(tokenizer, self._prompt(crawl, child, Sampling())))
                for child in likeliest[: settings.children]
            ]

    async def _relevant(self, crawl: Crawl, papers: list[Paper]) -> set[str]:
        """The gold papers, and those that the Selector accepts, since gold sets are sparse."""
        gold = {
            p.id
            for p, is_gold in zip(papers, crawl.world.gold_among(papers), strict=True)
            if is_gold
        }
        if not (self.selector and (others := [paper for paper in papers if paper.id not in gold])):
            return gold
        made = await self.selector.judge(crawl.world.request, others)
        if all(judgement.decision == "unjudged" for judgement in made):
            raise CitewalkError(f"The Selector gave no verdict, so no reward. {made[0].reason}")
        return gold | {p.id for p, each in zip(others, made, strict=True) if each.decision == "yes"}

    async def _offers(self, crawl: Crawl, papers: Sequence[Paper]) -> list[Offer]:
        offers = await crawl.world.expandable(papers)
        return [each for each in offers if self.policy.fits(self._prompt(crawl, each, Sampling()))]

    def _prompt(self, crawl: Crawl, offer: Offer, sampling: Sampling) -> Prompt:
        return expand_prompt(crawl.world.request, *offer, self.policy.templates, sampling)
