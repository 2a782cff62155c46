"""What every `Source` promises: each service behind the stand-in, and a library."""

import asyncio

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sources import corpus
from sources.calls import MEDICAL, WITH_RECORDS, resolve, search, topic_for
from sources.corpus import id_of, paper

from citewalk.core.dates import DateRange
from citewalk.core.errors import SourceError
from citewalk.core.paper import Paper, Reference
from citewalk.core.source import Query, Scope, full_texts
from citewalk.sources import NAMES

pytestmark = pytest.mark.usefixtures("keys")

SOURCES = (*NAMES, "library")
HOLDERS = (*WITH_RECORDS, "library")
"""Those that can look a paper up."""
WITH_TEXT = ("europepmc", "arxiv", "library")
STRANGER = Paper("own:1", "A paper that no source has ever heard of")


@pytest.fixture
def ask(ask, catalogue):
    def any_source(name, call):
        return asyncio.run(call(catalogue.library)) if name == "library" else ask(name, call)

    return any_source


def known_to(name):
    """A paper with references and an open text, one with no text, and one that many cite."""
    numbers = (6, 3, corpus.MEDICAL_CLASSIC) if name in MEDICAL else (62, 72, corpus.ARXIV_CLASSIC)
    return map(paper, numbers)


@pytest.mark.parametrize("name", SOURCES)
def test_a_long_question_finds_its_papers(ask, name):
    topic, numbers = topic_for(name)
    text = f'Which "studies" (if any) report: {topic} AND NOT xylophones, zebras or quasars?*'
    found = search(ask, name, text, limit=20)
    assert len({hit.id for hit in found} & set(map(id_of, numbers))) >= 18
    assert all(hit.title and hit.authors and hit.published for hit in found)


@pytest.mark.parametrize("name", SOURCES)
@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.sampled_from(
            [*'()[]"\\*?:,|!-+~&#%', " AND ", " OR ", "NOT ", "ti:", "é", "sleep ", "IL-6 "]
        )
    )
)
def test_no_text_acts_as_syntax(ask, name, pieces):
    text = "".join(pieces)

    async def use(source):
        await source.search(Query(text, (text,) * (len(pieces) % 2)), Scope(), 10)
        await source.resolve([Reference(title=f"A long enough title {text}")] * (name in HOLDERS))
        return getattr(source, "problems", [])

    assert ask(name, use) == []


@pytest.mark.parametrize("name", HOLDERS)
def test_search_by_author(ask, name):
    topic, numbers = topic_for(name)
    found = {hit.id for hit in search(ask, name, topic, authors=("A. Tanaka",))}
    assert found >= {id_of(n) for n in numbers if n % 5 == 2}
    assert found <= {p.id for p in corpus.PAPERS if "Ada Tanaka" in p.authors}
    assert search(ask, name, topic, authors=("Nobody Unheardof",)) == []


@pytest.mark.parametrize("name", HOLDERS)
def test_only_an_exact_title_matches(ask, name):
    number = topic_for(name)[1][2]
    title = paper(number).title
    asked = (title.upper() + ".", title.replace(str(number), "999"), title.rpartition(" ")[0])
    assert resolve(ask, name, *(Reference(title=t) for t in asked)) == [id_of(number), None, None]


@pytest.mark.parametrize("name", SOURCES)
def test_a_search_keeps_to_its_limit_and_scope_and_names_each_paper_once(ask, name):
    topic, numbers = topic_for(name)
    hidden = frozenset(map(id_of, numbers[::3]))
    found = search(ask, name, topic, Scope(DateRange.parse(before="2020"), hidden), limit=7)
    assert 3 <= len(found) == len({hit.id for hit in found}) <= 7
    assert all(hit.year < 2020 and hidden.isdisjoint(hit.ids) for hit in found)


@pytest.mark.parametrize("name", SOURCES)
def test_an_empty_batch_costs_no_request(ask, standin, name):
    async def use(source):
        calls = source.resolve([]), source.bibliographies([]), source.full_text([])
        return await asyncio.gather(*calls, source.citing([], Scope(), 5))

    assert (ask(name, use), standin.requests) == ([[]] * 4, [])


@pytest.mark.parametrize("name", SOURCES)
def test_a_reply_has_a_place_for_each_paper_and_none_for_a_stranger(ask, name):
    known, _, classic = known_to(name)

    async def use(source):
        return [
            await source.resolve([Reference(each.id) for each in (STRANGER, known, known)]),
            await source.bibliographies([STRANGER, known, known]),
            await source.citing([STRANGER, classic, classic], Scope(), 4),
            await source.full_text([STRANGER, known, known]),
        ]

    replies = ask(name, use)
    assert all(unknown is None and one == again for unknown, one, again in replies)
    record, references, citers, body = (reply[1] for reply in replies)
    assert (record.id == known.id) if name in HOLDERS else not (record or references or citers)
    assert citers is None or 0 < len(citers) <= 4
    assert references is None or len(references) == len(known.references)
    assert bool(body) == (name in WITH_TEXT)


@pytest.mark.parametrize("name", WITH_TEXT)
def test_full_text_comes_as_passages_that_know_their_place(ask, name):
    has, lacks, _ = known_to(name)
    missing, body = ask(name, lambda source: source.full_text([lacks, has]))
    assert missing is None and body.passages
    for passage in body.passages:
        assert passage.section and body.text[passage.start : passage.end] == passage.text


@pytest.mark.parametrize("name", NAMES)
def test_an_outage_is_never_an_empty_result(ask, standin, name):
    standin.faults = dict.fromkeys([name.replace("-", "_"), "ar5iv", "arxiv_html"], "throttling")
    with pytest.raises(SourceError):
        search(ask, name, topic_for(name)[0])
    if name in WITH_TEXT:
        with pytest.raises(SourceError):
            ask(name, lambda source: source.full_text([next(known_to(name))]))


def test_a_source_that_is_down_hands_over_its_full_texts(ask, standin, catalogue):
    standin.faults = dict.fromkeys(["ar5iv", "arxiv_html"], "throttling")
    down = []

    def use(source):
        sources = [source, catalogue.library]
        return full_texts(sources, [paper(72), paper(62)], lambda each, _: down.append(each.name))

    assert ([*map(bool, ask("arxiv", use))], down) == ([False, True], ["arxiv"])
