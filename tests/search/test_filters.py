"""What a request says about a paper's record, links and name, through to the result."""

import pytest
from commands import ids, import_papers, search

import citewalk as api
from citewalk.core.venues import names_venue

BASE = {
    "id": "base",
    "title": "Attention is all you need",
    "abstract": "We propose a new network architecture, the Transformer, for translation.",
    "published": "2017",
    "references": [{"id": "lstm"}],
}


def paper(id, title, published, **more):
    abstract = f"{title}. We study machine translation."
    return {"id": id, "title": title, "abstract": abstract, "published": published} | more


PAPERS = [
    BASE,
    paper("lstm", "Recurrent machine translation", "2014", venue="NIPS", authors=["Ilya Ray"]),
    paper(
        "bert",
        "BERT: Pre-training for language understanding",
        "2018",
        venue="Proceedings of NAACL-HLT",
        references=[{"title": "Attention Is All You Need"}],
    ),
    paper(
        "col",
        "ColBERT: Late interaction over BERT",
        "2020",
        references=[{"id": "bert"}, {"title": "Parsing by Hand"}],
    ),
    paper(
        "deep",
        "Deep Transformer machine translation",
        "2020",
        venue="Advances in Neural Information Processing Systems 33",
        authors=["Ann Lee", "Ilya Ray"],
        types=["conference paper"],
        references=[{"id": "base"}],
    ),
    paper(
        "draft",
        "Fast machine translation without RoBERTa",
        "2021",
        venue="Nature",
        types=["preprint"],
        authors=["Bo Chen"],
    ),
]
EVERY = {each["id"] for each in PAPERS}


@pytest.fixture(scope="module")
def shelf(tmp_path_factory, session_environment):
    folder = tmp_path_factory.mktemp("translation") / "library"
    import_papers(folder, *PAPERS)
    return folder


@pytest.mark.parametrize(
    ("text", "flags", "shown"),
    [
        ("translation papers not by Ilya Ray", [], EVERY - {"lstm", "deep"}),
        ("translation", ["--must-not", "by Ilya Ray"], EVERY - {"lstm", "deep"}),
        ("translation papers by Ann Lee or Bo Chen", [], {"deep", "draft"}),
        ("translation, not from 2020", [], EVERY - {"col", "deep"}),
        ("translation, no preprints", [], EVERY - {"draft"}),
        ("NeurIPS 2020 papers on translation", [], {"deep", "col"}),
        ("translation", ["--venue", "neurips", "--venue", "NAACL"], EVERY - {"draft"}),
        ("translation, not published at NeurIPS", [], EVERY - {"lstm", "deep"}),
        ("translation papers that do not cite the BERT paper", [], EVERY - {"col", "bert"}),
        ("papers citing attention is all you need on translation", [], {"bert", "deep"}),
        ("translation", ["--cited-by", "base", "--depth", 0], {"lstm"}),
    ],
)
def test_filters_decide_which_papers_are_shown(shelf, text, flags, shown):
    assert set(ids(search(text, shelf, "--top", 9, "--max-papers", 0, *flags))) == shown


def test_a_link_alone_selects_every_paper_that_has_it(shelf):
    assert set(ids(search("papers that cite Attention is all you need", shelf))) == {"bert", "deep"}
    assert ids(search("", shelf, "--cites", "base", "--after", 2019)) == ["deep"]


@pytest.mark.parametrize(("cited", "citing"), [("10.5555/none", []), ("Parsing by hand", ["col"])])
def test_a_cited_paper_that_no_source_holds_is_sought_in_bibliographies(shelf, cited, citing):
    result = search("", shelf, "--cites", cited)
    assert ids(result) == citing
    assert any(f'{cited}" is missing' in warning for warning in result["warnings"])


def test_an_unknown_venue_is_flagged(shelf):
    result = search("translation", shelf, "--venue", "ICML", "--top", 9, "--max-papers", 0)
    assert {p["id"]: p["flags"] for p in result["papers"]} == {
        id: ["venue unknown"] for id in ("base", "col")
    }
    assert any("could not be checked" in warning for warning in result["warnings"])


@pytest.mark.parametrize(
    ("text", "id"), [("the BERT paper", "bert"), ("find the original transformer paper", "base")]
)
def test_a_named_paper_is_the_only_one_selected(shelf, text, id):
    assert ids(search(text, shelf)) == [id]


def test_several_named_papers_are_each_selected_or_reported_as_missing(shelf):
    result = search("the BERT paper, the RoBERTa paper and the ColBERT paper", shelf)
    assert set(ids(result)) == {"bert", "col"}
    assert any('"RoBERTa" is missing' in warning for warning in result["warnings"])


@pytest.mark.parametrize("text", ["the RoBERTa paper", "the BERT paper from 2020", "10.5555/none"])
def test_a_named_paper_that_no_source_holds_is_reported_as_missing(shelf, text):
    result = search(text, shelf)
    assert result["papers"] == []
    assert any("is missing" in warning for warning in result["warnings"])


def test_of_two_papers_with_one_name_the_cited_one_is_meant(tmp_path):
    users = [
        paper(f"u{n}", f"Tuning Mamba, part {n}", "2024", references=[{"id": "new"}]) for n in "123"
    ]
    rivals = [paper("old", "Mamba: video rates", "2022"), paper("new", "Mamba: state", "2023")]
    import_papers(tmp_path, *rivals, *users)
    result = search("the Mamba paper", tmp_path)
    assert ids(result) == ["new"]
    assert any("Mamba: video rates (old)" in warning for warning in result["warnings"])
    assert ids(search("the Mamba paper from 2022", tmp_path)) == ["old"]


def test_edited_conditions_replace_those_of_the_text(shelf):
    edited = [{"text": "uses attention", "kind": "preferred"}]
    options = {"library": shelf, "max_papers": 0, "must_not": "mice"}
    result = api.find_papers("translation, no surveys", conditions=edited, **options)
    understood = api.open_run(result.run).result().to_dict()["understood"]
    assert understood["conditions"] == [{"text": "mice", "kind": "excluded"}, *edited]
    assert (understood["topic"], understood["must_not"]) == ("translation", ["mice"])
    with pytest.raises(api.UsageError, match="a text and a kind"):
        api.find_papers("translation", conditions=["surveys"], **options)


@pytest.mark.parametrize(
    ("wanted", "venue", "fits"),
    [
        ("NEJM", "N Engl J Med", True),
        ("New England Journal of Medicine", "The New England journal of medicine", True),
        ("The Lancet", "Lancet (London, England)", True),
        ("J Clin Oncol", "Journal of clinical oncology : official journal of the ASCO", True),
        ("JCO", "Journal of Clinical Oncology", True),
        ("CVPR", "2020 IEEE/CVF Conference on Computer Vision and Pattern Recognition", True),
        ("Nature", "Nature Physics", False),
        ("Lancet", "The Lancet Oncology", False),
        ("JAMA", "JAMA Psychiatry", False),
        ("ACL", "NAACL", False),
        ("Science", "Computer Science Review", False),
    ],
)
def test_a_venue_is_known_by_its_other_names(wanted, venue, fits):
    assert names_venue(wanted, venue) == fits
