"""The manual agrees with the product. Run this file to rewrite the command reference."""

import re
from enum import EnumType
from pathlib import Path

import pytest
from typer.main import get_command

from citewalk.cli import app
from citewalk.core.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = ROOT / "docs" / "commands.md"


def describe(parameter):
    if parameter.param_type_name == "argument":
        return parameter.name.upper()
    kind = parameter.type_descriptor.annotation
    choices = " \\| ".join(kind) if isinstance(kind, EnumType) else ""
    value = choices or (parameter.metavar or parameter.name.upper()).replace("|", "\\|")
    return f"{', '.join(parameter.opts)} {'' if parameter.is_flag else value}".strip()


def sections(command, name):
    if children := getattr(command, "commands", None):
        for child_name, child in children.items():
            yield from sections(child, f"{name} {child_name}")
        return
    rows = "".join(f"| `{describe(p)}` | {p.help or ''} |\n" for p in command.params)
    yield f"## {name}\n\n{command.help}\n\n| Argument | Meaning |\n|---|---|\n{rows}"


def command_reference():
    return "\n".join(["# Commands\n", *sections(get_command(app), "citewalk")])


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
