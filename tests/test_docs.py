"""The manual agrees with the product. Run this file to rewrite the command reference."""

import re
import textwrap
from collections import Counter
from enum import EnumType
from pathlib import Path
from typing import NamedTuple

import pytest
from typer.main import get_command

from citewalk.cli import app
from citewalk.core.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = ROOT / "docs" / "commands.md"


class Described(NamedTuple):
    name: str
    form: str
    meaning: str


def describe(parameter):
    if parameter.param_type_name == "argument":
        return Described(parameter.name.upper(), parameter.name.upper(), parameter.help)
    kind = parameter.type_descriptor.annotation
    choices = "|".join(kind) if isinstance(kind, EnumType) else ""
    value = "" if parameter.is_flag else choices or parameter.metavar or parameter.name.upper()
    form = f"{', '.join(parameter.opts)} {value}".strip()
    return Described(parameter.opts[0], form, parameter.help)


def shared_among(commands):
    """What three or more commands take: each form in its commonest meaning, with a label."""
    uses = Counter(describe(parameter) for command in commands for parameter in command.params)
    shared = {each.form: each for each, times in uses.most_common()[::-1] if times >= 3}.values()
    forms = Counter(each.name for each in shared)
    return {each: each.name if forms[each.name] == 1 else each.form for each in sorted(shared)}


def wrapped(text, bullet=""):
    """Lines that break only at spaces outside code."""
    text = re.sub("`.*?`", lambda code: code[0].replace(" ", "\0"), " ".join(text.split()))
    indents = {"initial_indent": bullet, "subsequent_indent": " " * len(bullet)}
    lines = textwrap.wrap(text, 104, break_on_hyphens=False, **indents)
    return [line.replace("\0", " ") for line in lines]


def listed(parameters, bullet="- "):
    return [line for p in parameters for line in wrapped(f"`{p.form}`: {p.meaning}", bullet)]


def entry(name, command, shared, bullet=""):
    arguments = [p for p in command.params if p.param_type_name == "argument"]
    usage = " ".join(
        [name, *(("{}" if p.required else "[{}]").format(p.name.upper()) for p in arguments)]
    )
    flags = [describe(p) for p in command.params if p not in arguments]
    labels = ", ".join(f"`{shared[flag]}`" for flag in flags if flag in shared)
    text = f"**`{usage}`**: {command.help}" + (labels and f" Shared: {labels}.")
    own = [each for each in map(describe, command.params) if each not in shared]
    gap = [""] if own and not bullet else []
    return [*wrapped(text, bullet), *gap, *listed(own, " " * len(bullet) + "- ")]


def command_reference():
    tops = get_command(app).commands
    groups = {name: top.commands for name, top in tops.items() if hasattr(top, "commands")}
    shared = shared_among(
        each for name, top in tops.items() for each in groups.get(name, {name: top}).values()
    )
    lines = [
        "# Commands",
        "",
        "Arguments that many commands take are described under [Shared](#shared).",
    ]
    for name, top in tops.items():
        lines += ["", f"## citewalk {name}", ""]
        if name not in groups:
            lines += entry(name, top, shared)
        for inner, command in groups.get(name, {}).items():
            lines += entry(f"{name} {inner}", command, shared, "- ")
    return "\n".join([*lines, "", "## Shared", "", *listed(shared), ""])


def test_the_command_reference_is_current():
    assert REFERENCE.read_text(encoding="utf-8") == command_reference()


def test_every_setting_is_described():
    page = (ROOT / "docs" / "settings.md").read_text(encoding="utf-8")
    assert [name for name in Settings.model_fields if f"`{name}`" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
            assert anchor in slugs, f"{file}#{anchor}"


def test_the_python_example_runs(capsys):
    page = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    assert "the method we build on" in capsys.readouterr().out


if __name__ == "__main__":
    REFERENCE.write_text(command_reference(), encoding="utf-8")
