import asyncio
import json

import pytest
from commands import citewalk, citewalk_process, ids, import_papers, search

import citewalk as api

QUERY = "how sleep affects memory consolidation"


def by_id(result):
    return {paper["id"]: paper for paper in result["papers"]}


def test_the_demo_gives_a_ranked_list_with_reasons_and_trails():
    request = "papers showing that less pre-training data can give better language models"
    result = citewalk("search", request, "--demo", "--format", "json").json
    papers = result["papers"]
    assert "arxiv:2309.04564" in ids(result)[:8]
    assert not any(id.startswith("pmid:") for id in ids(result))
    assert [p["score"] for p in papers] == sorted((p["score"] for p in papers), reverse=True)
    for paper in papers:
        assert 0 <= paper["score"] <= 1
        assert (paper["judgement"], paper["judged_by"]) == ("yes", "built-in")
        assert paper["quote"] and paper["quote"] in paper["abstract"]
        assert paper["quote"] in paper["reason"]
        assert paper["found_by"] and paper["ids"][0] == paper["id"]
        assert paper["link"].startswith("https://arxiv.org/abs/")
    assert [(s["name"], s["status"]) for s in result["sources"]] == [("library", "ok")]
    assert any("model-written" in warning for warning in result["warnings"])


def test_citations_are_followed_both_ways_and_shown_in_the_trail(library):
    papers = by_id(search(QUERY, library, "--top", 20))
    cited = papers["spindles"]["found_by"][0]
    assert (cited["action"], cited["paper"]) == ("expand", "sleep")
    assert cited["sections"] == ["2 Background > 2.1 Sleep and memory"]
    assert papers["replay"]["found_by"][0]["action"] == "citing"
    assert "solver" not in papers, "the statistics section is not worth expanding"


@pytest.mark.parametrize(
    ("markers", "citation"),
    [
        (["3", "9"], "[2-4]"),
        (["Li 2020b", "Li 2021"], "(Zhou et al., 2019; Li et al., 2020a,b)"),
        (["Müller 2019", "Müller 2018"], "by Muller and Rossi (2019)"),
    ],
)
def test_the_trail_quotes_the_citing_sentence(tmp_path, markers, citation):
    sentence = f"Sleep affects memory through spindles, as shown {citation}."
    references = [{"id": id, "marker": marker} for id, marker in zip("ab", markers, strict=True)]
    citing = {"title": QUERY, "related_work": f"Much is known. {sentence} We go further."}
    cited = [{"id": "b", "title": "Thalamic ripples"}, {"id": "a", "title": "Thalamic waves"}]
    import_papers(tmp_path / "lib", citing | {"references": references}, *cited)
    papers = by_id(search(QUERY, tmp_path / "lib", "--top", 3))
    assert [papers[id]["found_by"][0].get("sentence") for id in "ab"] == [sentence, None]
    assert by_id(citewalk("runs", "show", "last", "--top", 3, "--format", "json").json) == papers


@pytest.mark.parametrize(
    ("depth", "reached"), [(0, set()), (1, {"spindles"}), (2, {"spindles", "ripples"})]
)
def test_depth_bounds_the_links_followed(library, depth, reached):
    found = ids(search(QUERY, library, "--top", 20, "--depth", depth))
    assert {"spindles", "ripples"} & set(found) == reached


def test_a_paper_past_before_is_not_even_a_bridge(library):
    assert "beyond" in ids(search(QUERY, library, "--top", 20))
    papers = by_id(search(QUERY, library, "--top", 20, "--before", "2021-01-02"))
    assert not {"future", "beyond", "survey"} & papers.keys()
    assert "arxiv:2101.00001" in papers, "2021 may be 2021-01-01"
    assert set(papers["bare"]["flags"]) == {"undated", "no abstract"}


def test_after_passes_a_paper_whose_latest_day_qualifies(library):
    found = ids(search(QUERY, library, "--top", 20, "--after", "2021-12-31"))
    assert "arxiv:2101.00001" in found
    assert not {"sleep", "mice"} & set(found)


@pytest.mark.parametrize(
    ("pasted", "expected"),
    [
        ("https://doi.org/10.5555/SLEEP.1", "sleep"),
        ("https://arxiv.org/pdf/2101.00001v2", "arxiv:2101.00001"),
        ("Sleep and Memory Consolidation: A Survey.", "survey"),
        ("Maria Rossi", "steel"),
        ("papers by Rossi", "steel"),
    ],
)
def test_a_pasted_id_title_or_author_comes_first(library, pasted, expected):
    assert ids(search(pasted, library))[0] == expected


def test_an_author_is_a_filter_in_any_spelling(library):
    result = search("papers by Ada Okafor on sleep and memory", library, "--top", 20)
    assert set(ids(result)) == {"sleep", "arxiv:2101.00001"}


def test_an_exclusion_is_honoured_and_never_searched_for(library):
    assert "survey" in ids(search(QUERY, library))
    result = search(f"{QUERY}, no surveys", library, "--top", 20)
    assert result["understood"]["must_not"] == ["surveys"]
    assert by_id(result)["survey"]["reason"].startswith("Excluded: surveys")
    queries = [step.get("query", "") for p in result["papers"] for step in p["found_by"]]
    assert not any("survey" in query.lower() for query in queries)


def test_language_and_type_filters_pass_unknown_values_flagged(library):
    papers = by_id(search(QUERY, library, "--language", "English", "--type", "Journal Article"))
    assert not {"arxiv:2101.00001", "survey"} & papers.keys()
    assert papers["sleep"]["flags"] == []
    assert papers["mice"]["flags"] == ["retracted", "language unknown", "type unknown"]


def test_max_papers_caps_the_judged_and_the_rest_are_unjudged(library):
    result = search(QUERY, library, "--top", 20, "--max-papers", 2)
    verdicts = [paper["judgement"] for paper in result["papers"]]
    assert len(verdicts) - verdicts.count("unjudged") == 2 < len(verdicts)


def test_an_off_topic_request_selects_nothing_and_shows_the_misses(library):
    ran = citewalk("search", "linear attention for video transformers", "--library", library)
    assert ran.status == 0
    assert "No paper was selected. The nearest misses" in ran.out


def test_the_same_search_gives_the_same_list_with_or_without_the_cache(library):
    assert (
        search(QUERY, library, "--top", 20)["papers"]
        == search(QUERY, library, "--top", 20)["papers"]
    )


def test_the_end_of_a_long_abstract_and_of_a_long_request_are_read(tmp_path):
    filler = "The meeting opened with the minutes of the last one. " * 70
    finding = "Sleep deprivation impairs memory consolidation."
    import_papers(
        tmp_path / "long",
        {"id": "late", "title": "Proceedings", "abstract": filler + finding},
        {"id": "never", "title": "Proceedings", "abstract": filler + "Sleep was not discussed."},
    )
    papers = by_id(search(finding, tmp_path / "long", "--top", 2))
    assert papers["late"]["probability"] > 2 * papers["never"]["probability"]
    assert papers["late"]["quote"] == finding
    rambling = "Our group has many broad interests in science. " * 60 + finding
    assert ids(search(rambling, tmp_path / "long", "--top", 2))[0] == "late"


def test_papers_text_stays_text_in_the_terminal_and_in_markdown(library, tmp_path):
    table = citewalk("search", QUERY, "--library", library).out
    assert "[red]" in table and "\x1b" not in table
    citewalk("runs", "show", "last", "--output", tmp_path / "papers.md")
    assert r"\[red\]" in (tmp_path / "papers.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "query", ['sleep AND (memory OR "', "title:* sleep ^^ [a TO b]", "睡眠 sleep"]
)
def test_a_query_is_never_read_as_syntax(library, query):
    assert "sleep" in ids(search(query, library, "--top", 20))


def test_the_query_can_come_from_standard_input(library):
    process = citewalk_process("search", "-", "--library", library, "--format", "json")
    out, _ = process.communicate(f"\ufeff{QUERY} – naïve\n")
    assert json.loads(out)["query"] == f"{QUERY} – naïve"


def test_the_blocking_api_works_inside_a_running_event_loop(library):
    async def notebook_cell():
        steps = []
        blocking = api.find_papers(QUERY, library=library, progress=steps.append)
        return blocking, await api.find_papers_async(QUERY, library=library), steps

    blocking, awaited, steps = asyncio.run(notebook_cell())
    assert blocking.papers and blocking.papers == awaited.papers
    assert steps[0].startswith("Searching") and steps[-1] == "Finished"


def test_every_public_name_exists():
    assert all(getattr(api, name) for name in api.__all__)
