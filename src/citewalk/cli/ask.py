"""`citewalk ask`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.console import Console
from rich.padding import Padding
from rich.text import Text

import citewalk
from citewalk.cli import options
from citewalk.cli.options import PlainFormat
from citewalk.cli.terminal import activity, emit_json, text_argument, warn
from citewalk.core.spec import ModelChoice, Place, QuestionSpec
from citewalk.core.text import count

if TYPE_CHECKING:
    from citewalk._api import Answer, Evidence


@options.flags(Place, QuestionSpec, ModelChoice)
def ask(
    question: Annotated[
        str, typer.Argument(help='A question with a short answer; "-" reads standard input.')
    ],
    *,
    format: options.TableOrJson = PlainFormat.TABLE,
    **chosen: Any,
) -> None:
    """Answer a question with the sentences that give the answer, or say that no paper does."""
    text = text_argument(question)
    with activity("Reading papers"):
        answer = citewalk.ask(text, **chosen)
    for warning in answer.warnings:
        warn(warning)
    if format == PlainFormat.JSON:
        emit_json(answer.to_dict())
    else:
        _show(answer)


def _show(answer: "Answer") -> None:
    console = Console(markup=False, highlight=False, emoji=False)

    def heading(text: str, confidence: float | None = None) -> None:
        sure = "" if confidence is None else f"  ({confidence:.0%} sure)"
        console.print(Text.assemble((text, "bold"), (sure, "dim")), soft_wrap=True)

    if answer.answer is None:
        heading("No answer was found in the papers.")
    elif not answer.items:
        heading(answer.answer, answer.confidence)
        is_copied = answer.kind == "factoid"
        _quote(console, answer.evidence, answer.answer if is_copied else "")
    for item in answer.items:
        heading("\n" * (item is not answer.items[0]) + f"• {item.answer}", item.confidence)
        _quote(console, item.evidence[:2], item.answer)
    for title, quotes in (
        ("Against it:", answer.against),
        ("The nearest passages, which are no answer:", answer.nearest),
    ):
        if quotes:
            heading(f"\n{title}")
            _quote(console, quotes)
    footer = f"Read by the {answer.answered_by} tier."
    if answer.usage:
        tokens = count(answer.usage["prompt_tokens"] + answer.usage["completion_tokens"], "token")
        searched = "".join(f" Searched for “{search}”." for search in answer.searches)
        footer = f"Read by {answer.answered_by}, with {tokens}.{searched}"
    console.print(f"\n{footer}", style="dim", soft_wrap=True)


def _quote(console: Console, quotes: Sequence["Evidence"], stressed: str = "") -> None:
    for number, evidence in enumerate(quotes, 1):
        quote = Text(f"“{evidence.quote}”")
        if stressed:
            quote.highlight_words([stressed], "bold", case_sensitive=False)
        console.print(f"\n{number}. {evidence.title}", soft_wrap=True)
        console.print(Padding(quote, (0, 0, 0, 3), expand=False))
        where = "  ".join(filter(None, (evidence.place, evidence.id, evidence.link)))
        console.print(f"   {where}", style="dim", soft_wrap=True)
