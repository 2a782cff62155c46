"""Each source against the stand-in, which rejects or misreads what the real service would."""

import pytest
from sources import corpus
from sources.calls import MEDICAL, WITH_RECORDS, resolve, search, topic_for
from sources.corpus import ARXIV_CLASSIC, MEDICAL_CLASSIC, id_of, paper
from sources.standin import Reply
from sources.standin.arxiv import feed
from sources.standin.wire import as_json

from citewalk.core.dates import DateRange
from citewalk.core.errors import SourceError, UsageError
from citewalk.core.paper import Paper, Reference
from citewalk.core.source import Scope
from citewalk.sources import NAMES, chosen_names, europepmc, pubmed
from citewalk.sources.settings import SourceSettings

pytestmark = pytest.mark.usefixtures("keys")


@pytest.mark.parametrize("name", WITH_RECORDS)
def test_the_service_itself_applies_the_dates(ask, name):
    topic, numbers = topic_for(name)
    wanted = {id_of(n) for n in numbers if paper(n).year == 2021}
    dates = DateRange.parse(before="2022", after="2021")
    found = search(ask, name, topic, Scope(dates), limit=len(wanted) + 1)
    assert {hit.id for hit in found} >= wanted
    assert {hit.year for hit in found} == {2021}


def test_search_by_meaning_is_trimmed_to_the_day(ask, standin):
    scope = Scope(DateRange.parse(before="2021-06-15"))
    found = search(ask, "openalex", "how sleep deprivation impairs memory consolidation", scope, 50)
    assert standin.requests[0].params["filter"] == "publication_year:<2022"
    assert max(hit.year for hit in found) == 2020


@pytest.mark.parametrize(("name", "sent"), [("pubmed", "tanaka a[au]"), ("openalex", "ada tanaka")])
def test_an_author_with_no_topic_is_asked_for_by_more_than_the_surname(ask, standin, name, sent):
    assert id_of(2) in {hit.id for hit in search(ask, name, "", authors=("Ada Tanaka",))}
    assert sent in str(standin.requests[0].params)


def test_names_that_look_like_stop_words_are_kept(ask, standin):
    search(ask, "europepmc", "A study of T cells and IL-6")
    assert standin.requests[0].params["query"] == 'study AND t AND cells AND "il-6"'


@pytest.mark.parametrize("name", WITH_RECORDS)
def test_ids_are_looked_up_in_one_request_and_keep_their_places(ask, standin, name):
    ids = [id_of(n) for n in topic_for(name)[1] if n % 10 != 1][::-1]
    unknown = ids[0][:-3] + "999"
    assert resolve(ask, name, *map(Reference, [unknown, *ids])) == [None, *ids]
    assert len(standin.requests) == 1 + (name == "openalex")  # it also tries merged preprints


@pytest.mark.parametrize("name", [*MEDICAL, "openalex", "semantic-scholar"])
def test_lookup_by_doi(ask, name):
    assert resolve(ask, name, Reference("doi:10.5555/standin.7")) == [id_of(7)]


@pytest.mark.parametrize("name", [*MEDICAL, "openalex"])
def test_a_title_that_two_works_share_matches_neither(ask, standin, name):
    assert resolve(ask, name, Reference(title=paper(corpus.EDITORIALS[0]).title)) == [None]
    assert standin.requests


def test_a_title_under_another_id_is_another_work(ask):
    assert resolve(ask, "europepmc", Reference("pmid:5", paper(3).title)) == [None]


def test_one_malformed_id_does_not_fail_the_batch(ask):
    asked = (Reference("arxiv:nosuch/0101001"), Reference(id_of(62)))
    assert resolve(ask, "arxiv", *asked) == [None, id_of(62)]


def test_a_merged_preprint_is_found_by_its_page_if_the_title_agrees(ask):
    asked = (Reference(id_of(61), paper(61).title), Reference(id_of(71), "Something else entirely"))
    assert resolve(ask, "openalex", *asked) == [id_of(61), None]


@pytest.mark.parametrize("name", [*MEDICAL, "openalex"])
def test_errata_are_left_out_and_retractions_flagged(ask, name):
    found = {hit.id: hit for hit in search(ask, name, "sleep deprivation")}
    assert id_of(corpus.ERRATUM) not in found
    assert [id for id, hit in found.items() if hit.retracted] == [id_of(corpus.RETRACTED)]


def test_arxiv_gives_sections_and_spends_its_slow_host_on_the_best_paper(ask, standin):
    numbers = (62, 64, 68, 3)  # ar5iv lacks 64 and 68
    found = ask("arxiv", lambda source: source.bibliographies([*map(paper, numbers)]))
    assert [bool(entries) for entries in found] == [True, True, False, False]
    assert [(entry.id, entry.title, entry.sections) for entry in found[0]] == [
        (id_of(ARXIV_CLASSIC), paper(ARXIV_CLASSIC).title, ("2 Related Work > 2.1 Origins",)),
        ("", paper(64).title, ("3 Method",)),
    ]
    assert [request.path for request in standin.sent_to("arxiv_html")] == ["2101.00064"]
    assert not standin.sent_to("abs")


def test_europe_pmc_reads_full_text_only_where_it_is_open(ask, standin):
    is_open, closed, unknown = ask(
        "europepmc", lambda s: s.bibliographies([*map(paper, (6, 3, 7))])
    )
    assert [entry.sections for entry in is_open] == [
        ("2 Related Work > 2.1 Origins",),
        ("3 Method",),
    ]
    assert (closed[0].id, closed[0].sections) == (id_of(MEDICAL_CLASSIC), ())
    assert unknown is None
    assert [r.path for r in standin.requests if "fullText" in r.path] == ["PMC6/fullTextXML"]


def test_a_failed_full_text_falls_back_to_the_flat_list(ask, standin):
    record = {"source": "MED", "id": "9006", "pmcid": "PMC3", "title": "T", "hasReferences": "Y"}
    page = {"hitCount": 1, "resultList": {"result": [record | {"isOpenAccess": "Y"}]}}
    standin.script["europepmc"].append(as_json(page))
    [entries] = ask("europepmc", lambda source: source.bibliographies([paper(6)]))
    assert (entries[0].id, entries[0].sections) == (id_of(MEDICAL_CLASSIC), ())


@pytest.mark.parametrize("name", ["openalex", "pubmed", "semantic-scholar"])
def test_flat_reference_lists_stay_with_their_papers(ask, name):
    async def cited(source):
        lists = await source.bibliographies([paper(3), paper(35), paper(6)])
        return [entries and {p.id for p in await source.resolve(entries)} for entries in lists]

    classic = id_of(MEDICAL_CLASSIC)
    assert ask(name, cited) == [{classic, id_of(5)}, None, {classic, id_of(8)}]


@pytest.mark.parametrize("name", [*MEDICAL, "openalex", "semantic-scholar"])
def test_citing_papers(ask, name):
    scope = Scope(DateRange.parse(before="2021"))
    papers = [paper(MEDICAL_CLASSIC), paper(5), paper(corpus.RETRACTED)]
    many, one, none = ask(name, lambda source: source.citing(papers, scope, 6))
    assert 3 <= len(many) <= 6
    assert all(p.year < 2021 and p.id in map(id_of, corpus.SLEEP) for p in many)
    assert ([p.id for p in one], none) == ([id_of(3)], None)


def test_openalex_finds_papers_that_it_can_expand(ask):
    found = search(ask, "openalex", "machine learning", with_references=True)
    assert {hit.id for hit in found} == {id_of(n) for n in corpus.SEPSIS if n % 5}
    assert search(ask, "pubmed", "machine learning", with_references=True) is None


def test_google_gets_pasas_query_where_the_account_allows_it(ask, standin):
    standin.serper_is_free = False
    found = search(ask, "serper", "pruning", Scope(DateRange.parse(before="2020")), limit=10)
    assert standin.requests[0].json["q"] == "pruning before:2020-01-01 site:arxiv.org"
    assert found and all(hit.abstract and hit.year < 2020 for hit in found)


def test_googles_hits_survive_an_arxiv_outage(ask, standin):
    standin.faults["arxiv"] = "throttling"
    hit = search(ask, "serper", "saliency")[0]
    assert hit == Paper(id_of(ARXIV_CLASSIC), paper(ARXIV_CLASSIC).title, published="2021-01")


@pytest.mark.parametrize(
    ("name", "query", "total"),
    [
        ("pubmed", "(sleep[mh] OR sepsis[tiab]) NOT melatonin", 61),
        ("europepmc", "(sleep OR sepsis) AND NOT melatonin", 61),
        ("openalex", "(sleep OR sepsis) NOT melatonin", 61),
        ("arxiv", "ti:pruning ANDNOT ti:61", 29),
        ("semantic-scholar", "+sepsis", 20),
    ],
)
def test_a_verbatim_query_goes_unchanged_and_is_paged(
    ask, standin, monkeypatch, name, query, total
):
    for module in (pubmed, europepmc):
        monkeypatch.setattr(module, "_PAGE", 25)
    hits = ask(name, lambda source: source.verbatim(query, Scope(), 1000))
    assert query in standin.requests[0].params.values()
    assert hits.total == total == len({p.id for p in hits.papers}) + hits.notices


def test_a_verbatim_report_tells_of_a_cap(ask, standin, monkeypatch):
    monkeypatch.setattr(pubmed, "_DEPTH", 30)
    hits = ask("pubmed", lambda source: source.verbatim("cohort", Scope(), 1000))
    assert "40 hits; 30 fetched. It hands out no more than 30" in hits.report("pubmed", 1000)
    hits = ask("pubmed", lambda source: source.verbatim("cohort", Scope(), 10))
    assert "--max-papers 40" in hits.report("pubmed", 10)


def test_the_report_gives_what_europe_pmc_was_sent(ask, standin):
    scope = Scope(DateRange.parse(before="2021"))
    report = ask("europepmc", lambda s: s.verbatim("sepsis", scope, 99)).report("europepmc", 99)
    assert f"sent as: {standin.requests[0].params['query']}, without synonyms" in report
    assert "2020-12-31" in report


def test_an_empty_page_among_arxivs_results_is_asked_for_again(ask, standin):
    standin.script["arxiv"].append(Reply(feed("", total=30)))
    assert len(search(ask, "arxiv", "pruning")) == 30


@pytest.mark.parametrize(
    ("name", "reply", "cause"),
    [
        ("pubmed", as_json({"esearchresult": {"ERROR": "Invalid query"}}), "Invalid query"),
        ("europepmc", as_json({"errCode": 404, "errMsg": "Bad sort"}), "Bad sort"),
        ("europepmc", as_json({"version": "6.9"}), "rejected the query"),
        ("openalex", as_json({"error": "Plan upgrade required"}, 429), "paid plan"),
        ("serper", as_json({"message": "Not enough credits"}, 400), "credits are spent"),
    ],
)
def test_made_up_failures_are_no_empty_results_and_are_not_retried(
    ask, standin, name, reply, cause
):
    standin.script[name].append(reply)
    with pytest.raises(SourceError, match=cause):
        search(ask, name, "sleep", limit=10)
    assert len(standin.requests) == 1


def test_keys_add_sources_and_names_are_forgiving(monkeypatch):
    assert chosen_names([], SourceSettings()) == list(NAMES)
    assert chosen_names(["PubMed, Europe_PMC", "s2"], SourceSettings()) == [
        "europepmc",
        "semantic-scholar",
        "pubmed",
    ]
    for name in ("SEMANTIC_SCHOLAR_API_KEY", "SERPER_API_KEY"):
        monkeypatch.setenv(name, " ")
    assert chosen_names([], SourceSettings()) == ["europepmc", "arxiv", "openalex", "pubmed"]
    with pytest.raises(UsageError, match="SERPER_API_KEY"):
        chosen_names(["google"], SourceSettings())
    with pytest.raises(UsageError, match="Choose from: arxiv, europepmc, openalex, pubmed"):
        chosen_names(["scopus"], SourceSettings())
