"""What OpenAlex misreads, turns away or takes too long over."""

from dataclasses import replace

import pytest
from sources import corpus
from sources.calls import resolve, search
from sources.corpus import id_of, paper
from sources.standin import Reply

from citewalk.core.errors import SourceError
from citewalk.core.paper import Reference
from citewalk.core.source import Query, Scope
from citewalk.sources import pace

pytestmark = pytest.mark.usefixtures("standin")

LONG_REQUEST = "how sleep deprivation impairs memory consolidation in adults"
TITLES = [Reference(title=paper(number).title) for number in range(1, 13)]


def with_problems(call):
    async def run(source):
        return await call(source), " ".join(map(str, source.problems))

    return run


def searching(text, limit=10, **query):
    return with_problems(lambda source: source.search(Query(text, **query), Scope(), limit))


@pytest.mark.parametrize("words", ["a rather long subtitle ", "睡眠与记忆的研究", "x"])
def test_long_titles_do_not_cost_the_batch(ask, words):
    long = [Reference(title=f"Study {n} of {words * (200 // len(words))}") for n in range(11)]
    assert resolve(ask, "openalex", TITLES[0], *long) == [id_of(1), *[None] * 11]


def test_a_long_title_is_found_by_its_first_words(ask):
    assert len(paper(corpus.LONG_TITLED).title) > 80
    whole = Reference(title=paper(corpus.LONG_TITLED).title)
    other = replace(whole, title=f"{whole.title}, ten years on")
    assert resolve(ask, "openalex", whole, other) == [id_of(corpus.LONG_TITLED), None]


def test_a_last_word_that_ends_like_an_operator_stays_whole(ask):
    assert [hit.id for hit in search(ask, "openalex", "sleep-deprivation England", limit=10)] == [
        id_of(corpus.RETRACTED)
    ]


@pytest.mark.parametrize(
    ("query", "is_wrapped"),
    [
        ('"sleep deprivation" England ', True),
        ("melatonin AND ENGLAND", True),
        ("melatonin England", False),
        ('"melatonin cures" AND', False),
    ],
)
def test_a_verbatim_query_is_wrapped_only_to_save_its_last_word(ask, standin, query, is_wrapped):
    hits = ask("openalex", lambda source: source.verbatim(query, Scope(), 10))
    assert [hit.id for hit in hits.papers] == [id_of(corpus.RETRACTED)]
    assert (query not in standin.requests[0].params.values()) == is_wrapped
    assert (f"sent as: ({query.strip()})" in hits.report("openalex", 10)) == is_wrapped


@pytest.mark.parametrize("shedding", [(429, 600), (503, 600), (429, 1)])
def test_a_shed_search_goes_by_meaning_and_names_the_key(ask, standin, monkeypatch, shedding):
    standin.shedding = shedding

    async def go_on(source):
        for text in ("sleep", "sepsis", "pruning", LONG_REQUEST):
            found, problems = await searching(text)(source)
            assert found and "free key in OPENALEX_API_KEY" in problems
        with pytest.raises(SourceError, match="OPENALEX_API_KEY"):
            await source.search(Query("sleep", authors=("Ada Tanaka",)), Scope(), 10)
        return await source.resolve([Reference(id_of(2))])

    assert ask("openalex", go_on)[0].id == id_of(2)
    assert standin.credits == 40
    monkeypatch.setenv("OPENALEX_API_KEY", standin.key)
    assert ask("openalex", searching("melatonin"))[1] == ""


def test_shedding_keeps_later_word_searches_away(ask, standin, monkeypatch):
    monkeypatch.setattr(pace, "SECOND", 0.1)
    standin.shedding = (503, 600)
    for text in ("sleep", "sepsis"):
        assert "left alone" in ask("openalex", searching(text))[1]
    assert ["search.semantic" in each.params for each in standin.requests] == [False, True, True]


def test_a_pause_of_search_by_meaning_spares_search_by_words(ask, standin):
    standin.script["openalex"].append(Reply(status=503, headers={"Retry-After": "600"}))
    with pytest.raises(SourceError, match="left alone"):
        ask("openalex", searching(LONG_REQUEST))
    assert ask("openalex", searching("sepsis"))[0]


@pytest.mark.parametrize(
    ("text", "query", "is_slow"),
    [
        ("sleep deprivation", {}, lambda params: "search.title_and_abstract" in params),
        (LONG_REQUEST, {"with_references": True}, lambda params: " OR " in str(params)),
        (LONG_REQUEST, {}, lambda params: "search.semantic" in params),
    ],
)
def test_a_search_that_times_out_is_asked_more_narrowly(ask, standin, text, query, is_slow):
    standin.takes_too_long = is_slow
    found, problems = ask("openalex", searching(text, **query))
    assert {hit.id for hit in found} & set(map(id_of, corpus.SLEEP))
    assert "narrower" in problems
    assert (len(standin.requests), standin.credits) == (2, 10)


def test_titles_that_time_out_are_halved(ask, standin):
    standin.takes_too_long = lambda params: params["search.title"].count(" OR ") > 5
    assert resolve(ask, "openalex", *TITLES) == [*map(id_of, range(1, 7)), *[None] * 6]
    assert standin.credits == 10


def test_a_timeout_is_retried_once_and_a_verbatim_query_never(ask, standin):
    standin.takes_too_long = lambda params: True
    with pytest.raises(SourceError, match="too long"):
        search(ask, "openalex", "sleep", limit=10)
    with pytest.raises(SourceError, match="too long"):
        ask("openalex", lambda source: source.verbatim("sleep OR sepsis", Scope(), 10))
    assert len(standin.requests) == 3


def test_a_list_that_times_out_is_asked_for_again(ask, standin):
    standin.takes_too_long = lambda params: len(standin.requests) == 2
    [citers] = ask("openalex", lambda source: source.citing([paper(5)], Scope(), 6))
    assert [citer.id for citer in citers] == [id_of(3)]
