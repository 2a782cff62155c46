"""`citewalk ask`."""

import json
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from citewalk.cli import options
from citewalk.cli.options import PlainFormat
from citewalk.cli.terminal import activity, emit, text_argument, warn
from citewalk.core.text import count

if TYPE_CHECKING:
    from citewalk.qa.answer import Answer


def ask(
    question: Annotated[
        str, typer.Argument(help='A question with a short answer; "-" reads standard input.')
    ],
    library: options.Library = None,
    demo: options.Demo = False,
    source: options.Sources = None,
    before: options.Before = None,
    after: options.After = None,
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    templates: options.Templates = None,
    max_tokens: options.MaxTokens = None,
    format: options.TableOrJson = PlainFormat.TABLE,
) -> None:
    """Answer a factual question, with the papers and the sentences that give the answer."""
    from citewalk._api import asking

    text = text_argument(question)
    with activity("Reading papers"):
        answer = asking.ask(
            text,
            library=library,
            demo=demo,
            sources=source or (),
            before=before,
            after=after,
            model=model,
            base_url=base_url,
            templates=templates,
            max_tokens=max_tokens,
        )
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
