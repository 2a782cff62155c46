"""`citewalk search`."""

from typing import Annotated

import typer

from citewalk.cli import options
from citewalk.cli.options import WHAT, WHERE, option
from citewalk.cli.showing import chosen_format, show
from citewalk.cli.terminal import activity, text_argument


def _repeatable(name: str, help: str, metavar: str) -> object:
    return option(name, help=help, panel=WHAT, metavar=metavar)


def search(
    query: Annotated[
        str,
        typer.Argument(help='The papers you need, in your own words; "-" reads standard input.'),
    ] = "",
    library: options.Library = None,
    demo: options.Demo = False,
    source: options.Sources = None,
    verbatim: Annotated[
        bool,
        option("--verbatim", help="Send a Boolean query unchanged to one --source.", panel=WHERE),
    ] = False,
    screen: Annotated[
        bool, option("--screen", help="Rank and judge every paper in the library.", panel=WHERE)
    ] = False,
    before: options.Before = None,
    after: options.After = None,
    must: Annotated[
        list[str] | None, _repeatable("--must", "A criterion that a paper must meet.", "TEXT")
    ] = None,
    must_not: Annotated[
        list[str] | None, _repeatable("--must-not", "One that rules it out.", "TEXT")
    ] = None,
    language: Annotated[
        list[str] | None, _repeatable("--language", "Only this language.", "NAME")
    ] = None,
    types: Annotated[
        list[str] | None,
        _repeatable("--type", 'Only this publication type, such as "review".', "NAME"),
    ] = None,
    like: Annotated[
        list[str] | None, _repeatable("--like", "Start from papers that you have.", "ID|FILE")
    ] = None,
    check: Annotated[
        list[str] | None,
        _repeatable("--check", "Report how many of these known papers are found.", "FILE"),
    ] = None,
    effort: options.Effort = options.EffortName.NORMAL,
    depth: options.Depth = 2,
    max_papers: options.MaxPapers = None,
    max_seconds: options.MaxSeconds = None,
    model: options.Model = None,
    crawler_model: options.CrawlerModel = None,
    selector_model: options.SelectorModel = None,
    base_url: options.BaseUrl = None,
    ensemble: options.Ensemble = 1,
    preset: options.Preset = None,
    templates: options.Templates = None,
    max_tokens: options.MaxTokens = None,
    top: options.Top = None,
    format: options.ResultFormat = None,
    output: options.Output = None,
) -> None:
    """Find papers, each with a score, a decision, a reason and how it was found."""
    from citewalk import find_papers

    format = chosen_format(format, output)
    text = text_argument(query)
    with activity("Starting") as progress:
        result = find_papers(
            text,
            library=library,
            demo=demo,
            sources=source or (),
            before=before,
            after=after,
            top=top,
            effort=effort.value,
            depth=depth,
            max_papers=max_papers,
            max_seconds=max_seconds,
            must=must or (),
            must_not=must_not or (),
            languages=language or (),
            types=types or (),
            like=like or (),
            check=check or (),
            screen=screen,
            verbatim=verbatim,
            model=model,
            crawler_model=crawler_model,
            selector_model=selector_model,
            base_url=base_url,
            ensemble=ensemble,
            preset=preset,
            templates=templates,
            max_tokens=max_tokens,
            progress=progress,
        )
    show(result, format, output)
