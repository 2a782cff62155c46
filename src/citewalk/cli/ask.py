"""`citewalk ask`."""

import json
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.console import Console
from rich.padding import Padding
from rich.text import Text

import citewalk
from citewalk.cli import options
from citewalk.cli.options import PlainFormat
from citewalk.cli.terminal import activity, emit, text_argument, warn
from citewalk.core.spec import ModelChoice, Place, QuestionSpec
from citewalk.core.text import count

if TYPE_CHECKING:
    from citewalk import Answer


@options.flags(Place, QuestionSpec, ModelChoice)
def ask(
    question: Annotated[
        str, typer.Argument(help='A question with a short answer; "-" reads standard input.')
    ],
    *,
    format: options.TableOrJson = PlainFormat.TABLE,
    **chosen: Any,
) -> None:
    """Answer a factual question, with the papers and the sentences that give the answer."""
    text = text_argument(question)
    with activity("Reading papers"):
        answer = citewalk.ask(text, **chosen)
    for warning in answer.warnings:
        warn(warning)
    if format == PlainFormat.JSON:
        emit(json.dumps(answer.to_dict(), indent=2, ensure_ascii=False) + "\n", None)
    else:
        _show(answer)


def _show(answer: "Answer") -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    console.print(answer.answer or "No answer was found in the papers.", style="bold")
    for number, evidence in enumerate(answer.evidence, 1):
        quote = Text(f"“{evidence.quote}”")
        quote.highlight_words([answer.answer or ""], "bold", case_sensitive=False)
        console.print(f"\n{number}. {evidence.title}", soft_wrap=True)
        console.print(Padding(quote, (0, 0, 0, 3), expand=False))
        console.print(f"   {evidence.id}  {evidence.link}", style="dim", soft_wrap=True)
    footer = f"Read by the {answer.answered_by} tier."
    if answer.usage:
        tokens = count(answer.usage["prompt_tokens"] + answer.usage["completion_tokens"], "token")
        searched = "".join(f" Searched for “{search}”." for search in answer.searches)
        footer = f"Read by {answer.answered_by}, with {tokens}.{searched}"
    console.print(f"\n{footer}", style="dim", soft_wrap=True)
