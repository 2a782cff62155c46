"""Real replies of the services: every one gives the right papers or the right failure."""

import json
import re
from pathlib import Path

import pytest
from sources.standin import Reply

from citewalk.core.errors import SourceError
from citewalk.core.paper import Paper, Reference
from citewalk.core.source import Query, Scope
from citewalk.sources import arxiv, europepmc, openalex_works, pubmed, semantic_scholar, serper
from citewalk.sources.works import papers_among


@pytest.fixture
def recorded(shared_data):
    return lambda name: (shared_data / "recorded" / name).read_bytes()


def _pubmed_links(body):
    return [id for ids in pubmed.parse_links(body, "pubmed_pubmed").values() for id in ids]


def _s2_links(side):
    return lambda body: semantic_scholar.parse_links(body, side)


def _rows(*path):
    def count(body):
        rows = json.loads(body)
        for name in path:
            rows = rows.get(name, [])
        return len(rows)

    return count


def _tags(pattern):
    return lambda body: len(re.findall(pattern, body))


def _similar_articles(body):
    first = body.partition(b"<LinkName>pubmed_pubmed</LinkName>")[2].partition(b"</LinkSetDb>")[0]
    return first.count(b"<Id>")


# Which files, how they are read, and how their records are counted without our parsers.
ANSWERS = {
    r"arxiv/(id|search)_": (lambda b: arxiv.parse_feed(b).papers, _tags(b"<entry>")),
    r"arxiv_html/": (lambda b: arxiv.parse_page(b).paper.references, _tags(b'"ltx_bibitem')),
    r"europepmc/search_": (lambda b: europepmc.parse_page(b).papers, _rows("resultList", "result")),
    r"europepmc/references": (europepmc.parse_references, _rows("referenceList", "reference")),
    r"europepmc/citations": (
        lambda b: europepmc.parse_citations(b).papers,
        _rows("citationList", "citation"),
    ),
    r"europepmc/fulltext": (lambda b: europepmc.parse_article(b).paper.references, _tags(b"<ref ")),
    r"europepmc/error_in_body": (lambda b: europepmc.parse_article(b) or [], lambda _: 0),
    r"openalex/work_": (lambda b: [openalex_works.parse_work(b).paper], lambda _: 1),
    r"openalex/(?!error)": (lambda b: openalex_works.parse_page(b).papers, _rows("results")),
    r"pubmed/efetch": (pubmed.parse_papers, _tags(rb"<Pubmed(?:Book)?Article>")),
    r"pubmed/esearch_json": (
        lambda b: pubmed.parse_found(b).pmids,
        _rows("esearchresult", "idlist"),
    ),
    r"pubmed/elink_two_ids_merged": (_pubmed_links, lambda _: 0),  # links of unknown origin
    r"pubmed/elink": (_pubmed_links, _similar_articles),
    r"semantic_scholar/(search|match)": (
        lambda b: semantic_scholar.parse_page(b).papers,
        _rows("data"),
    ),
    r"semantic_scholar/batch": (semantic_scholar.parse_batch, _rows()),
    r"semantic_scholar/paper": (lambda b: semantic_scholar.parse_batch(b"[%b]" % b), lambda _: 1),
    r"semantic_scholar/references": (_s2_links("citedPaper"), _rows("data")),
    r"semantic_scholar/citations": (_s2_links("citingPaper"), _rows("data")),
    r"serper/": (serper.parse_hits, lambda _: 0),  # none of its pages is a paper
}
# What the user is told when a search gets this reply.
FAILURES = {
    "arxiv/error_400_bad_id.xml": "incorrect id format for abc",
    "openalex/error_400_bad_filter.json": "DOESNTEXIST is not a valid field",
    "openalex/error_400_bad_select.json": "not a valid select field",
    "openalex/error_401_bad_key.json": "does not accept the key",
    "openalex/error_404_html.html": r"rejected the request \(HTTP 404\)",
    "pubmed/error_429.json": r"^It is limiting requests \(HTTP 429\).$",
    # We ask for JSON, so XML here means that the service has changed.
    "pubmed/esearch_date_history.xml": "makes no sense",
    "pubmed/esearch_default_order.xml": "makes no sense",
    "pubmed/esearch_empty_protein_db.xml": "makes no sense",
    "pubmed/esearch_paged.xml": "makes no sense",
    "semantic_scholar/error_400_bad_field.json": "Unrecognized or unsupported fields",
    "semantic_scholar/error_403_bad_key.json": "does not accept the key",
    "semantic_scholar/error_404_match.json": "Title match not found",
    "semantic_scholar/error_404_paper.json": "not found",
    "semantic_scholar/error_429.json": "limiting requests",
    "semantic_scholar/error_500.json": "HTTP 500",
    "semantic_scholar/error_504_timeout.json": "HTTP 504",
}


def test_every_recorded_answer_gives_all_its_records(shared_data):
    folder = shared_data / "recorded"
    files = [f for f in folder.glob("*/*") if f.parent.name != "llm" and f.name != "index.json"]
    assert len(files) > 80
    for file in files:
        if (name := file.relative_to(folder).as_posix()) not in FAILURES:
            [(read, count), *_] = [ways for start, ways in ANSWERS.items() if re.match(start, name)]
            assert len(read(file.read_bytes())) == count(file.read_bytes()), name


@pytest.mark.parametrize("name", FAILURES)
def test_every_recorded_failure_names_its_cause(ask, standin, keys, recorded, name):
    service = Path(name).parent.name
    index = {entry["file"]: entry for entry in json.loads(recorded(f"{service}/index.json"))}
    standin.script[service].extend([Reply(recorded(name), index[Path(name).name]["status"])] * 3)
    with pytest.raises(SourceError, match=FAILURES[name]):
        ask(service, lambda source: source.search(Query("sleep"), Scope(), 10))


@pytest.mark.parametrize(
    ("name", "status", "reference"),
    [
        ("openalex/error_404_html.html", 404, Reference("doi:10.1046/j.1365-2699.2003.00795")),
        ("semantic_scholar/error_404_match.json", 404, Reference(title="No paper has this title")),
        ("arxiv/id_unknown_empty.xml", 200, Reference("arxiv:2101.99999")),
        ("pubmed/efetch_empty_set.xml", 200, Reference("pmid:1")),
        ("europepmc/search_empty.json", 200, Reference("pmid:1")),
        (
            "semantic_scholar/match_inexact_title.json",
            200,
            Reference(
                title="Effect of native oxide layers on copper thin-film tensile "
                "properties: A study"
            ),
        ),
    ],
)
def test_not_found_is_an_answer(ask, standin, keys, recorded, name, status, reference):
    service = Path(name).parent.name
    standin.script[service].append(Reply(recorded(name), status))
    assert ask(service, lambda source: source.resolve([reference])) == [None]
    assert len(standin.requests) == 1


def test_arxiv_records(recorded):
    [paper] = arxiv.parse_feed(recorded("arxiv/id_old_style.xml")).papers
    assert (paper.id, paper.published) == ("arxiv:astro-ph/0601001", "2006-01-02")
    assert (paper.authors[2], paper.venue) == ("B. Scott Gaudi", "ActaAstron.56:1-50,2006")
    assert paper.abstract.startswith("We derive the frequencies")
    feed = arxiv.parse_feed(recorded("arxiv/search_100.xml"))
    assert feed.query == "all:testing"
    assert sum(bool(p.id_in("doi")) for p in feed.papers) == recorded("arxiv/search_100.xml").count(
        b"<arxiv:doi>"
    )


def test_openalex_records(recorded):
    preprint = openalex_works.parse_work(recorded("openalex/work_by_arxiv_doi.json"))
    assert (preprint.paper.ids, preprint.cites) == (
        ("arxiv:2303.17564", "openalex:W4361866125"),
        (),
    )
    assert preprint.paper.abstract.startswith("The use of NLP in the realm")
    article = openalex_works.parse_work(recorded("openalex/work_by_doi.json")).paper
    assert article.ids[:2] == ("pmid:17183658", "doi:10.1371/journal.pone.0000030")
    assert (article.venue, article.pages, article.published) == ("PLoS ONE", "e30", "2006-12-20")
    works = openalex_works.parse_page(recorded("openalex/batch_by_ids.json")).works
    assert len({id for work in works for id in work.cites}) == 42
    pages = (
        recorded(f"openalex/{n}.json") for n in ("search_date_bound_page1", "references_cited_by")
    )
    papers = [paper for page in pages for paper in openalex_works.parse_page(page).papers]
    assert sum(len(paper.published) == 4 for paper in papers) == 82
    assert sum(not paper.abstract for paper in papers) == 54


def test_europe_pmc_records(recorded):
    page = europepmc.parse_page(recorded("europepmc/search_core.json"))
    first = page.papers[0]
    assert first.ids == ("pmid:39709209", "doi:10.1016/s0140-6736(24)02600-x")
    assert (first.authors[0], first.language, first.volume) == (
        "Schoenfeld, Jonathan D",
        "en",
        "404",
    )
    assert sum(not paper.abstract for paper in page.papers) == 4
    assert not any(re.search(r"</?(h4|i|b|p|sup)>", paper.text) for paper in page.papers)
    assert len(papers_among(page.papers)) == 23  # two are errata
    [entry] = europepmc.parse_page(recorded("europepmc/search_by_pmid.json")).entries
    assert (entry.path, entry.is_open, entry.has_references) == ("MED/20516115", False, True)
    assert (
        europepmc.parse_references(recorded("europepmc/references.json"))[0].id == "pmid:21480335"
    )


def test_pubmed_records(recorded):
    found = pubmed.parse_found(recorded("pubmed/esearch_json_term_dropped.json"))
    assert (found.total, found.dropped) == (40_362, ("p.E1317Q",))
    assert '"apc"[All Fields]' in found.translation
    without, described = pubmed.parse_papers(recorded("pubmed/efetch_two_old.xml"))
    assert (without.id, without.abstract, without.year) == ("pmid:12091962", "", 1990)
    assert (described.id, described.published) == ("pmid:9997", "1976-09-28")
    links = recorded("pubmed/elink_refs_and_citedin.xml")
    cited, citing = (
        [int(id[5:]) for id in pubmed.parse_links(links, f"pubmed_pubmed_{kind}")["9298984"]]
        for kind in ("refs", "citedin")
    )
    assert min(cited) < 9298984 < min(citing)


def test_semantic_scholar_records(ask, standin, keys, recorded):
    for name in ("match_arxiv_paper", "references_with_contexts"):
        standin.script["semantic_scholar"].append(Reply(recorded(f"semantic_scholar/{name}.json")))
    [paper] = ask(
        "s2", lambda source: source.resolve([Reference(title="Attention is all you need")])
    )
    assert (paper.id, paper.published) == ("arxiv:1706.03762", "2017-06-12")
    [entries] = ask("s2", lambda source: source.bibliographies([Paper("pmid:20516115")]))
    assert (len(entries), sum(not entry.id for entry in entries)) == (59, 5)
