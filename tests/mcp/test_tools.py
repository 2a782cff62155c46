import asyncio
import json
import os
import sys

import pytest
from agents.scripted import PAPERS, owls, write_lines
from commands import citewalk, ids, search
from mcp import Client, StdioServerParameters
from sources.conftest import catalogue, standin
from sources.corpus import MEDICAL_CLASSIC, id_of

from citewalk.core.spec import Setup
from citewalk.mcp.server import create_server, open_session

__all__ = ["catalogue", "owls", "standin"]


@pytest.fixture
def call(home, owls):
    """Calls one tool through the official client. A failure comes back as its message."""

    def call(tool, options=None, **arguments):
        options = options or Setup(library=owls)

        async def ask():
            async with Client(create_server(session)) as client:
                return await client.call_tool(tool, arguments)

        with open_session(options) as session:
            result = asyncio.run(ask())
        [text] = (block.text for block in result.content)
        if result.is_error:
            return text
        assert json.loads(text) == result.structured_content
        return result.structured_content

    return call


def test_a_client_starts_the_command_and_searches_with_progress(owls):
    arguments = ["-m", "citewalk", "mcp", "--library", owls]
    command = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    steps = []

    async def note(progress, _, message):
        steps.append((progress, message))

    async def session():
        async with Client(command) as client:
            search = {"query": "how owls hunt", "limit": 2}
            found = await client.call_tool("search_papers", search, progress_callback=note)
            return (await client.list_tools()).tools, found

    tools, found = asyncio.run(session())
    assert len(tools) >= 10
    for tool in tools:
        assert tool.description and tool.output_schema and not tool.annotations.open_world_hint
        assert all(each["description"] for each in tool.input_schema["properties"].values())
    assert [number for number, _ in steps] == list(range(1, len(steps) + 1))
    assert steps[0][1].startswith("Searching for") and len(steps) > 2
    result = found.structured_content
    stored = citewalk("runs", "show", result["run"], "--top", 2, "--format", "json").json
    assert ids(result) == ids(stored) and result["papers"][0]["reason"]
    assert len(found.content[0].text) < 1500


def test_a_search_takes_dates_criteria_and_seeds(call):
    found = call("search_papers", query="how owls hunt", must_not=["captive"], after="2020")
    judgements = {paper["id"]: paper["judgement"] for paper in found["papers"]}
    assert (
        judgements == judgements | {"survey": "yes", "captive": "no"} and "barn" not in judgements
    )
    like = ids(call("search_papers", like=["survey"]))
    assert "ears" in like and "survey" not in like


def test_a_question_comes_with_its_evidence(call):
    found = call("answer_question", question="What is the main prey of barn owls?")
    assert "field vole" in found["answer"] and found["evidence"][0]["id"] == "barn"
    assert call("answer_question", question="What is the capital of Peru?")["answer"] is None


def test_a_paper_leads_to_its_references_and_back(call):
    survey = call("get_paper", paper="a survey of how owls HUNT")
    assert (survey["id"], survey["abstract"]) == ("survey", PAPERS[0]["abstract"])
    references = call("get_references", paper="survey", limit=1, offset=1)
    [feathers] = references["papers"]
    assert (references["total"], feathers["sections"]) == (3, ["3 Flight"])
    assert ids(call("get_citing_papers", paper=feathers["id"])) == ["survey"]
    assert ids(call("get_citing_papers", paper=feathers["id"], before="2020")) == []
    assert "No source gave" in call("get_references", paper="barn")["warnings"][0]


def test_live_services_give_links_and_an_outage_is_no_empty_result(call, standin):
    live = Setup(sources=("europepmc",))
    citing = call("get_citing_papers", live, paper=id_of(MEDICAL_CLASSIC), limit=3)
    assert len(citing["papers"]) == 3 and citing["more"]
    standin.faults["europepmc"] = "down"
    assert "No source answered" in call("get_paper", live, paper=id_of(50))


def test_mistakes_come_back_as_advice(call, tmp_path):
    assert "Try search_papers" in call("get_paper", paper="Unwritten paper")
    assert "empty" in call("search_papers", query=" ")
    assert "not a clear date" in call("search_papers", query="owls", before="soon")
    assert "limit" in call("search_papers", query="owls", limit=0)
    private = write_lines(tmp_path / "private.jsonl", [{"title": "Unpublished owl results"}])
    assert "None of the given papers" in call("search_papers", like=[str(private)])


def test_an_assistant_pages_marks_and_exports_without_taking_over_the_user_s_last_run(call, owls):
    own = search("silent flight", owls, "--max-papers", 0)["run"]
    first = call("search_papers", query="how owls hunt", limit=2, max_papers=3)
    rest = call("get_results", run="last", limit=100, offset=2)
    assert len({*ids(first), *ids(rest)}) == first["total"] == len(ids(rest)) + 2
    assert call("mark_paper", run="last", paper="cochlea", verdict="yes")["stage"] == "selected"
    assert ids(call("resume_search", run=first["run"]))[0] == "cochlea"
    assert "The assistant marked" in call("explain_paper", run="last", paper="cochlea")["detail"]
    assert call("export_papers", run="last", papers=["barn"])["text"].count("@") == 1
    said = citewalk("runs", "mark", "last", "feathers", "yes").err
    assert own in said and "silent flight" in said
    citewalk("runs", "mark", first["run"], "cochlea", "no")
    call("mark_paper", run="last", paper="cochlea", verdict="yes")
    assert call("explain_paper", run="last", paper="cochlea")["stage"] == "rejected"
