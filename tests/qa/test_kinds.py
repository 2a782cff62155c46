"""Yes or no, lists, choices and no answer at all, from abstracts and full texts."""

import pytest
from agents.scripted import make_library, prompt_of
from hypothesis import given
from hypothesis import strategies as st
from qa.trials import ENROLLED, NAUSEA, PAIN
from sources.corpus import id_of

import citewalk
from citewalk.qa.question import understand

RELIEVES = "Does zelomab relieve gout?"
EFFECTS = "What are the side effects of zelomab?"


def cited(evidence):
    return {each.id for each in evidence}


@pytest.mark.parametrize(
    ("question", "kind", "choices"),
    [
        ("Which enzyme does aspirin inhibit?", "factoid", ()),
        ("Which protein binds to DNA?", "factoid", ()),
        ("What causes gout?", "factoid", ()),
        ("Where, in the body, is the spleen?", "factoid", ()),
        ("Can you tell me which drug was used?", "factoid", ()),
        ("Which datasets were used?", "list", ()),
        ("Which GPUs were used?", "list", ()),
        ("In which countries was the trial run?", "list", ()),
        ("Which plant genomes contain operons?", "list", ()),
        ("Name three greenhouse gases.", "list", ()),
        ("please list optimisers", "list", ()),
        ("In children, does sugar cause hyperactivity", "yes-no", ("yes", "no")),
        ("RNA is methylated, yes or no?", "yes-no", ("yes", "no")),
        ("Is smoking linked to stroke or death?", "yes-no", ("yes", "no")),
        ("Is BERT an encoder or a decoder?", "choice", ("encoder", "decoder")),
        ("Does coffee increase or decrease anxiety?", "choice", ("increase", "decrease")),
    ],
)
def test_a_question_tells_its_kind(question, kind, choices):
    understood = understand(question)
    assert (understood.kind, understood.choices) == (kind, choices)


_WORDS = "what which is are or list name the of genes a two 3 ² , ? : yes no how many please"


@given(st.lists(st.sampled_from(_WORDS.split()), max_size=8))
def test_any_wording_is_understood_as_some_kind(parts):
    for text in (" ".join([*parts, "owls"]), " ".join(["owls", *parts])):
        assert understand(text).plain.endswith("?")


@pytest.mark.parametrize(
    "question",
    [
        "What is the mortality of heart failure?",
        "How many beds does the hospital have?",
        "Which drug treats a blocked carotid artery?",
        "Does zelomab prevent kidney stones?",
    ],
)
def test_a_near_miss_is_no_answer(trials, question):
    answer = citewalk.ask(question, library=trials)
    assert (answer.answer, answer.evidence) == (None, ()) and answer.confidence < 0.4


def test_a_quote_from_the_full_text_says_where_it_stands(command, trials):
    question = "In which country were the patients enrolled?"
    answer = command(
        "ask", question, "--library", trials, "--paper", "big", "--format", "json"
    ).json
    [first, *_] = answer["evidence"]
    assert (answer["answer"], answer["kind"]) == ("Norway", "factoid") and answer[
        "confidence"
    ] > 0.4
    assert (first["quote"], first["section"], first["page"]) == (ENROLLED, "Methods", 2)
    assert "Methods, p. 2" in command("ask", question, "--library", trials, "--paper", "big").out


def test_yes_or_no_shows_the_papers_on_each_side(trials):
    answer = citewalk.ask(RELIEVES, library=trials)
    assert (answer.kind, answer.answer) == ("yes-no", "yes")
    assert (cited(answer.evidence), cited(answer.against)) == ({"big", "brief"}, {"small"})
    assert citewalk.ask(RELIEVES, library=trials, papers="small").answer == "no"


def test_a_list_that_a_paper_lacks_is_no_answer(trials):
    answer = citewalk.ask("Which mouse strains were used?", library=trials, papers=["big"])
    assert (answer.kind, answer.answer, answer.items) == ("list", None, ())


def test_each_item_of_a_list_has_its_evidence(trials):
    answer = citewalk.ask(EFFECTS, library=trials)
    assert {item.answer for item in answer.items} == {"headache", "rash", "fatigue"}
    assert all(item.answer in item.evidence[0].quote for item in answer.items)


@pytest.mark.parametrize(
    ("outcome", "choice", "quote"),
    [("pain", "reduced", PAIN), ("nausea", "unchanged", NAUSEA), ("bone density", None, None)],
)
def test_the_direction_of_an_effect(trials, outcome, choice, quote):
    question = f"What happened to {outcome} with zelomab, compared with placebo?"
    choices = ["increased", "reduced", "unchanged"]
    answer = citewalk.ask(question, library=trials, papers=["big"], choices=choices)
    assert (answer.answer, answer.evidence[0].quote if choice else None) == (choice, quote)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Were headache days higher or lower with placebo than with zelomab?", "higher"),
        ("Were headache days higher with placebo than with zelomab?", "yes"),
        ("Were headache days higher with zelomab than with placebo?", "no"),
        ("Did zelomab reduce headache days?", "yes"),
        ("Was mortality lower with zelomab than placebo?", None),
        ("Were headache days higher or lower with tarvastat than with placebo?", None),
        ("How many were randomised to placebo?", None),
    ],
)
def test_an_answer_keeps_to_the_groups_and_the_outcome_asked_for(tmp_path, question, expected):
    abstract = (
        "We randomised 210 adults with migraine to zelomab or placebo. "
        "Headache days were lower with zelomab than placebo (p<0.001)."
    )
    library = make_library(tmp_path, [{"id": "p", "abstract": abstract}])
    assert citewalk.ask(question, library=library, papers=["p"]).answer == expected


def test_a_direction_is_not_forced_where_nothing_changed(trials):
    question = "Was nausea higher or lower with zelomab than with placebo?"
    answer = citewalk.ask(question, library=trials, papers=["big"])
    assert (answer.kind, answer.answer, answer.nearest[0].quote) == ("choice", None, NAUSEA)


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--choice", "one"], 2, "2 to 20 different"),
        (["--choice", "a", "--choice", " "], 2, "empty"),
        (["--paper", "nowhere"], 1, 'No paper "nowhere"'),
        (["--paper", "big", "--before", "2020"], 2, "leave out"),
    ],
)
def test_wrong_options(command, trials, options, status, message):
    outcome = command("ask", RELIEVES, "--library", trials, *options)
    assert outcome.status == status and message in outcome.err


@pytest.fixture
def ask_model(server, trials):
    def ask(question, said, **options):
        turns = iter(["<search>zelomab gout side effects</search>", said])
        server.replies["ask"] = lambda _: said if options.get("papers") else next(turns)
        model = {"model": "openai:scripted", "base_url": server.url}
        return citewalk.ask(question, **{"library": trials} | model | options)

    return ask


@pytest.mark.parametrize(("said", "backing"), [("Yes.", {"big", "brief"}), ("no", {"small"})])
def test_a_models_yes_and_no_get_their_own_quotes(ask_model, server, said, backing):
    def sort(body):
        lines = prompt_of(body).splitlines()
        yes, no = (
            ", ".join(line[0] for line in lines if words in line)
            for words in ("relieved", "did not r")
        )
        return (
            f"For: {yes}\nAgainst: {no}" if "Answer: yes" in lines else f"For: {no}\nAgainst: {yes}"
        )

    server.replies[""] = sort
    answer = ask_model(RELIEVES, f"<answer>{said}</answer>")
    assert (answer.answer, cited(answer.evidence)) == (said.lower().strip("."), backing)
    assert cited(answer.against) == {"big", "brief", "small"} - backing


def test_a_model_that_cannot_sort_passages_is_helped_and_one_with_no_support_withheld(
    ask_model, server
):
    answer = ask_model(RELIEVES, "<answer>no</answer>")
    assert cited(answer.evidence) == {"small"} and "built-in reader" in answer.warnings[0]
    server.replies[""] = "For: none\nAgainst: 1"
    answer = ask_model("Does zelomab cure gout?", "<answer>yes</answer>")
    assert answer.answer is None and answer.nearest and "no paper found" in answer.warnings[0]


def test_a_models_list_keeps_the_items_that_a_paper_states(ask_model, server):
    answer = ask_model(EFFECTS, "<answer>rash; baldness; headache</answer>")
    assert [(item.answer, item.evidence[0].page) for item in answer.items] == [
        ("rash", 4),
        ("headache", 4),
    ]
    assert "baldness" in answer.warnings[0]
    assert "headache, rash" in server.asked("ask")[-1]["messages"][-1]["content"]


def test_a_model_reads_a_named_paper_and_keeps_to_the_choices(ask_model, server):
    options = {"papers": ["big"], "choices": ["blinded", "open"]}
    answer = ask_model("What design?", "<quote>was double-blind</quote><answer>Blinded", **options)
    assert (answer.answer, answer.evidence[0].quote) == ("blinded", "The trial was double-blind.")
    assert "18 patients" not in prompt_of(server.asked("ask")[-1])
    answer = ask_model("Which design?", "<answer>crossover</answer>", **options)
    assert answer.answer is None and "none of the choices" in answer.warnings[0]


def test_open_full_text_is_fetched_for_a_named_paper(ask_model, standin):
    said = "<quote>Others report</quote><answer>others</answer>"
    options = {"library": None, "sources": ["europepmc"], "papers": [id_of(6)]}
    answer = ask_model("Who reports it?", said, **options)
    assert answer.evidence[0].section == "2 Related Work > 2.1 Origins"
