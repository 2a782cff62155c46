import ir_measures
import pytest
from commands import citewalk, import_papers, write_jsonl
from hypothesis import given
from hypothesis import strategies as st
from ir_measures import R, SetP, SetR

from citewalk.evaluation.metrics import retrieval_metrics

PAPERS = [
    {
        "id": "source",
        "title": "Sleep and memory",
        "published": "2020",
        "references": [{"id": "cited"}],
    },
    {"id": "cited", "title": "Thalamic spindles", "published": "2010"},
    {"id": "arxiv:2409.00001", "title": "Sleep aids memory", "published": "2024-09-20"},
    {"id": "arxiv:2409.00002", "title": "Sleep harms memory", "published": "2024-09-28"},
]


@pytest.fixture
def evaluate(tmp_path):
    import_papers(tmp_path / "lib", *PAPERS)

    def run(query, *options):
        file = write_jsonl(tmp_path / "queries.jsonl", [query])
        return citewalk(
            "eval", "search", file, "--library", tmp_path / "lib", "--format", "json", *options
        )

    return run


def recall(ran, system="citewalk"):
    return ran.json["systems"][system]["crawler_recall"]["mean"]


def test_a_hidden_papers_links_count_nowhere(evaluate):
    query = {"query": "sleep memory", "relevant": ["cited"]}
    shown = evaluate(query, "--system", "citewalk", "--system", "no-expand")
    assert (recall(shown), recall(shown, "no-expand")) == (1, 0)
    assert recall(evaluate(query | {"hidden": ["source"]})) == 0
    assert recall(evaluate(query | {"before": "2020"})) == 0


def test_pasas_format_matches_titles_and_stops_a_week_early(evaluate):
    query = {
        "question": "sleep memory",
        "answer": ["Sleep aids memory", "Sleep harms memory", "THALAMIC  spindles", "Not here"],
        "answer_arxiv_id": ["2409.00001", "2409.00002", "1001.00001", "1001.00002"],
        "source_meta": {"published_time": "20241001"},
    }
    assert recall(evaluate(query)) == 0.5


def test_what_cannot_be_evaluated_is_refused(evaluate):
    query = {"query": "sleep", "relevant": ["cited"]}
    assert "queries.jsonl:1" in evaluate({"query": "sleep"}).error(1)
    assert "needs vectors" in evaluate(query, "--system", "hybrid").error(2)
    assert "hybrid-ce" in evaluate(query, "--system", "best").error(2)


NAMES = st.lists(st.integers(0, 150).map(str), min_size=1, max_size=120, unique=True)


@given(ranked=NAMES, selected=NAMES, relevant=NAMES)
def test_the_metrics_agree_with_ir_measures(ranked, selected, relevant):
    def theirs(measure, papers):
        run = {"q": {id: -float(rank) for rank, id in enumerate(papers)}}
        return ir_measures.calc_aggregate([measure], {"q": dict.fromkeys(relevant, 1)}, run)[
            measure
        ]

    assert retrieval_metrics(ranked, selected, relevant) == pytest.approx(
        {
            "crawler_recall": theirs(SetR, ranked),
            "precision": theirs(SetP, selected),
            "recall": theirs(SetR, selected),
            **{f"recall@{k}": theirs(R @ k, ranked) for k in (20, 50, 100)},
        }
    )


def test_on_a_real_collection_it_beats_bm25_and_its_trec_files_agree(shared_data, tmp_path):
    collection, library = shared_data / "cystic-fibrosis", tmp_path / "lib"
    imported = citewalk(
        "import", collection / "papers.jsonl.xz", "--library", library, "--format", "json"
    )
    assert imported.json["added"] == 1239
    options = ("--every", 10, "--max-papers", 10, "--trec", tmp_path, "--format", "json")
    systems = ("--system", "citewalk", "--system", "bm25", "--system", "hybrid")
    figures = citewalk(
        "eval", "search", collection / "queries.jsonl", "--library", library, *systems, *options
    )
    at_50 = {name: row["recall@50"] for name, row in figures.json["systems"].items()}
    assert at_50["citewalk"]["mean"] > max(at_50["bm25"]["mean"], at_50["hybrid"]["mean"])
    qrels = list(ir_measures.read_trec_qrels(str(tmp_path / "qrels")))
    for name, figure in at_50.items():
        run = ir_measures.read_trec_run(str(tmp_path / f"{name}.run"))
        assert ir_measures.calc_aggregate([R @ 50], qrels, run)[R @ 50] == pytest.approx(
            figure["mean"]
        )
        assert figure["low"] < figure["mean"] < figure["high"]
