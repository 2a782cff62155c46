import numpy as np
import pytest
from commands import citewalk, ids, import_papers, search
from hypothesis import given
from hypothesis import strategies as st

from citewalk.core.paper import Paper
from citewalk.core.request import Condition, CriterionVerdict, Request
from citewalk.models.entailer import Entailer
from citewalk.search.agents import built_in_selector
from citewalk.search.ranking.weights import fitted_weights
from citewalk.search.selecting.deciding import decide
from citewalk.search.selecting.standing import Field, standings
from citewalk.workspace import Workspace

QUERY = "how sleep affects memory consolidation"
HONEY = "Honey for healing wounds"


def by_id(result):
    return {paper["id"]: paper for paper in result["papers"]}


@pytest.mark.parametrize(
    ("condition", "text", "verdict"),
    [
        ("mice", "We used a mouse model.", "met"),
        ("mice", "We treated 40 patients. No mice were used.", "not met"),
        ("randomised trial", "An RCT in 40 patients.", "met"),
        ("RCT", "Patients were randomly assigned to honey or gauze.", "met"),
        ("randomised trial", "A retrospective cohort of 40 patients.", "not stated"),
        ("head and neck cancer", "A head-to-head comparison in prostate cancer.", "not stated"),
        ("small cell lung cancer", "Patients had non-small cell lung cancer.", "not stated"),
        ("type 1 diabetes", "In type 2 diabetes, HbA1c fell by 1 point.", "not stated"),
        ("uses antibiotics", "Burns healed without antibiotics.", "not met"),
        ("COVID-19", "COVID-19 and IL-6 were not studied.", "not met"),
        ("reports mortality", "Honey did not reduce mortality in 400 patients.", "met"),
        ("meta-analyses", "We performed a meta-analysis.", "met"),
        ("surveys", "We review prior work and propose a method.", "not stated"),
    ],
)
def test_a_condition_is_read_for_its_meaning(condition, text, verdict):
    with Workspace() as workspace:
        paper = Paper(id="honey", title=HONEY, abstract=text)
        [reading] = built_in_selector(workspace).reader.read(Condition(condition), [paper])
    assert reading.verdict == verdict
    assert reading.quote in text and bool(reading.quote) == (verdict != "not stated")


def test_a_required_condition_that_is_not_stated_gives_a_maybe(library):
    assert ids(search(QUERY, library, "--must", "mice")) == ["mice"]
    last = citewalk("runs", "show", "last", "--maybe", "--format", "json").json
    assert by_id(last)["sleep"]["judgement"] == "maybe"
    assert "Does not state: mice." in by_id(last)["sleep"]["reason"]
    assert last["counts"]["maybe"] == len(last["papers"]) - 1
    table = citewalk("runs", "show", "last").out
    assert table.index("in mice") < table.index("Maybe (") < table.index("Sleep deprivation imp")
    exported = citewalk("runs", "show", "last", "--maybe", "--format", "csv").out
    assert "healthy adults" in exported


def test_an_excluded_paper_is_rejected_with_its_own_words(library):
    papers = by_id(search(QUERY, library, "--must-not", "animal experiments", "--top", 20))
    assert (papers["mice"]["judgement"], papers["sleep"]["judgement"]) == ("no", "yes")
    assert papers["mice"]["reason"].startswith("Excluded: animal experiments.")
    assert "mice" in papers["mice"]["quote"]


def test_changing_one_condition_reads_only_that_one_again(library, monkeypatch):
    claims, weigh = set(), Entailer._weigh

    def noted(self, claim, text):
        claims.add(claim)
        return weigh(self, claim, text)

    monkeypatch.setattr(Entailer, "_weigh", noted)
    search(QUERY, library, "--must", "mice", "--must", "adults")
    assert len(claims) == 2
    claims.clear()
    changed = ("--must", "mice", "--must", "a maze", "--format", "json")
    [paper] = citewalk("search", "--into", "last", *changed).json["papers"]
    assert [each["verdict"] for each in paper["criteria"]] == ["met", "met"]
    assert len(claims) == 1 and "a maze" in claims.pop()


def test_a_paper_past_the_reading_budget_waits_as_a_maybe(library, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("citewalk.search.selecting.shortlist.readings_left", lambda run: 0)
        result = search(QUERY, library, "--must-not", "mice", "--maybe")
    assert {paper["judgement"] for paper in result["papers"]} == {"maybe"}
    assert "Not read for: mice." in result["papers"][0]["reason"]
    assert any("Resume" in warning for warning in result["warnings"])
    resumed = ids(citewalk("runs", "resume", "last", "--format", "json").json)
    assert "sleep" in resumed and "mice" not in resumed


def test_the_full_text_settles_what_the_abstract_leaves_open(tmp_path):
    said = "All participants were children aged five to nine."
    papers = [
        {"id": id, "title": f"{HONEY} of the {id}", "abstract": "Honey sped the healing of wounds."}
        | {"full_text": [{"text": said, "section": section}]}
        for id, section in (("hand", "2 Methods"), ("foot", "1 Related work"))
    ]
    import_papers(tmp_path / "lib", *papers)
    [paper] = search("honey for wounds", tmp_path / "lib", "--must", "children")["papers"]
    [reading] = paper["criteria"]
    assert (paper["id"], reading["quote"], reading["section"]) == ("hand", said, "2 Methods")


def test_a_request_that_matches_nothing_gets_no_yes(library):
    result = search("memory allocators for operating system kernels", library)
    assert result["counts"]["judged"] and not result["papers"]


def decisions(evidence, matches=0.8, in_play=True, text=QUERY, agreement=0.5):
    scores = 1 / (1 + np.exp(evidence[:20].mean() - evidence - 1))
    matches, in_play = np.broadcast_to(matches, len(scores)), np.broadcast_to(in_play, len(scores))
    field = Field(Request(text, QUERY, QUERY), scores, matches, in_play, agreement)
    return standings(field, fitted_weights().standing)[0]


NEEDLE = np.r_[5, np.linspace(0, -6, 399)]
BROAD = np.r_[np.linspace(3, 2, 35), np.linspace(0, -6, 365)]


def test_the_number_selected_follows_the_field():
    assert decisions(NEEDLE, agreement=0.2) == ["yes", *["maybe"] * 399]
    assert decisions(NEEDLE).count("yes") <= 5, "links that agree speak for a few more"
    assert 20 <= decisions(BROAD).count("yes") <= 35


@pytest.mark.parametrize(
    ("text", "one"),
    [
        ("Which paper showed that sleep aids memory?", True),
        ("Could you recommend a recent study on sleep and memory?", True),
        ("the article that links naps to memory", True),
        ("I am writing a paper on sleep and memory", False),
        ("the study of sleep and memory", False),
        ("Which study designs are used for sleep and memory?", False),
        ("Is there a paper on sleep and memory? List all such papers.", False),
    ],
)
def test_a_request_for_one_paper_gets_the_leader_and_the_best_match(text, one):
    made = decisions(BROAD, np.where(np.arange(400) == 50, 0.99, 0.8), text=text)
    assert ([place for place, each in enumerate(made) if each == "yes"] == [0, 50]) == one


def test_a_poor_match_does_not_inherit_the_place_of_an_excluded_paper():
    in_play = np.arange(400) >= 35
    assert "yes" not in decisions(BROAD, np.where(in_play, 0.2, 0.9), in_play)[35:]
    assert decisions(BROAD, 0.9, in_play)[35] == "yes"


def test_a_small_library_is_not_selected_wholesale():
    result = citewalk("search", "language model agents", "--demo", "--format", "json").json
    titles = " ".join(paper["title"] for paper in result["papers"])
    assert "ReAct" in titles and "Reflexion" in titles and "Quantization" not in titles


READINGS = st.builds(
    CriterionVerdict,
    st.just("mice"),
    st.booleans(),
    st.sampled_from(["met", "not met", "not stated"]),
    probability=st.none() | st.floats(0, 1),
)


@given(st.sampled_from(["yes", "maybe", "no"]), st.lists(READINGS, max_size=3), st.integers(0, 2))
def test_a_yes_needs_the_topic_and_every_condition(on_topic, readings, unread):
    decision, probability = decide(on_topic, 0.9, readings, unread)
    assert 0 <= probability <= 0.9
    if any(each.verdict == "met" and not each.wanted for each in readings):
        assert decision == "no"
    if unread or on_topic != "yes" or any(r.wanted and r.verdict != "met" for r in readings):
        assert decision != "yes"
