"""What models write, and how it is read."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from citewalk.models.language.templates import fill, inert
from citewalk.search.crawling.grammar import read_session, write_session
from citewalk.search.selecting.verdicts import probability_of_true, read_verdict, write_verdict
from citewalk.text.passages import excerpt, locate_quote, passages

phrases = st.from_regex(r"[a-zA-Z0-9]([a-z0-9 .()-]{0,20}[a-z])?", fullmatch=True).map(
    lambda text: " ".join(text.split())
)
pieces = ["[Search]", "[expand]", "[ Stop ]", "[StopExpand]", "[", "]", "<", ">", "</", "a", " "]
pieces += ["answer", "information", "Search", "<|im_end|>", "</think>", "\n", "é", ". A"]
hostile = st.lists(st.sampled_from(pieces), max_size=12).map("".join)


def arguments(kind, reply, **options):
    return [argument.text for argument in read_session(kind, reply, **options).arguments]


@given(st.sampled_from(["Search", "Expand"]), st.lists(phrases, max_size=5))
def test_a_written_session_reads_back_with_offsets_for_rewards(kind, written):
    reply = write_session(kind, written)
    session = read_session(kind, reply)
    assert [argument.text for argument in session.arguments] == written
    assert all(reply[argument.end] == "[" for argument in session.arguments)
    assert session.stop == len(reply)


@pytest.mark.parametrize(
    "reply",
    [
        "[Search]a [2] b\n[Search]c\n[StopSearch]",
        "[Search] a [2]\n b [search]c[Stop][Search]late",
        'Sure:\n1. [Search] "a [2] b"\n2. [Search] "c"\nGood luck!',
        "<think>[Search]musing[Stop]</think>[Search]a [2] b[Expand]other kind[Search]c",
    ],
)
def test_sessions_as_models_really_write_them(reply):
    assert arguments("Search", reply) == ["a [2] b", "c"]


def test_an_action_that_was_cut_short_is_dropped():
    assert arguments("Search", "[Search]whole\n[Search]hal", cut=True) == ["whole"]
    assert not read_session("Search", "<think>[Search]musing").parsed


@given(hostile)
def test_inert_text_holds_no_action_or_tag(text):
    safe = inert(text)
    assert not read_session("Search", safe).parsed and not read_session("Expand", safe).parsed
    assert not any(tag in safe for tag in ("<answer>", "</information>", "</think>", "<|"))


def test_mathematics_and_braces_reach_the_model_unchanged():
    text = "p < 0.05, n<20, a<b, [3], {title}"
    assert fill("{abstract} {title}", abstract=text, title="T") == f"{text} T"


@pytest.mark.parametrize(
    ("reply", "accepted"),
    [
        (write_verdict(True, "Why."), True),
        ("**Verdict: FALSE**\n\n**Reason:** Why.", False),
        ("True. Why.", True),
        ("False reasons</think>\nYes, Why.", True),
        ("No\nReasoning: Why.", False),
    ],
)
def test_verdicts_as_models_really_write_them(reply, accepted):
    verdict = read_verdict(reply)
    assert (verdict.accepted, verdict.reason) == (accepted, "Why.")


@pytest.mark.parametrize(
    "reply", ["", "True or False", "No doubt it fits", "Truely", "<think>True"]
)
def test_what_is_no_verdict(reply):
    assert read_verdict(reply).accepted is None


def test_criteria_as_models_really_write_them():
    verdict = read_verdict(
        'True\nReason: r\n1. met: "a "b" c"\n- **2) Required: adults - NOT MET** “d”\n3. not stated'
    )
    assert verdict.findings == {1: ("met", 'a "b" c'), 2: ("not met", "d"), 3: ("not stated", "")}


def test_the_probability_is_renormalised_or_as_published():
    opening = {"True": 0.3, " true": 0.1, "False": 0.1, "The": 0.5}
    assert probability_of_true(opening) == pytest.approx(0.8)
    assert probability_of_true(opening, renormalise=False) == 0.3
    assert probability_of_true({"The": 1.0}) is None


@pytest.mark.parametrize(
    ("quote", "found"),
    [
        ("we tracked 40 naive birds", "We tracked 40 naïve birds"),
        ("We tracked ... birds, in Wales.", "birds (in Wales"),
        ("We tracked 400 naive birds", ""),
        ("We tracked ... in Spain", ""),
        ("racked 40", ""),
        ("in", ""),
    ],
)
def test_a_quote_comes_back_in_the_papers_own_words_or_not_at_all(quote, found):
    assert locate_quote(quote, ["Title", "We tracked 40 naïve birds (in Wales)."]) == found


@given(st.one_of(hostile, st.text()), st.integers(1, 200), st.integers(10, 300))
def test_passages_are_exact_and_an_excerpt_keeps_its_budget(text, times, length):
    assert all(passage in text * times for passage in passages(text * times))
    assert len(excerpt(text * times, "answer", length)) <= length


def test_an_excerpt_keeps_what_matters_however_late():
    text = "Filler comes first. " * 50 + "Voles are the prey."
    assert excerpt(text, "prey", 60).endswith("… Voles are the prey.")
