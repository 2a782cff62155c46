"""`citewalk library`."""

from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import citewalk
from citewalk.cli import options
from citewalk.cli.options import PlainFormat
from citewalk.cli.terminal import activity, check_output, emit, emit_json, say
from citewalk.core.errors import UsageError
from citewalk.core.text import count, shorten

if TYPE_CHECKING:
    from citewalk import Paper

app = typer.Typer(help="See and mend what a library holds.", no_args_is_help=True)
Location = Annotated[str, typer.Option("--library", help="The library.", metavar="DIR|URL")]
PaperId = Annotated[str, typer.Argument(help="A paper's id or whole title.", metavar="ID")]
PaperIds = Annotated[list[str], typer.Argument(help="Two papers, or more.", metavar="ID ID")]
_FIELDS = ("id", "ids", "title", "authors", "published", "venue", "volume", "issue", "pages")


class FileFormat(StrEnum):
    JSONL = "jsonl"
    BIBTEX = "bibtex"
    RIS = "ris"
    CSL_JSON = "csl-json"
    CSV = "csv"


_ENDINGS = {".bib": "bibtex", ".ris": "ris", ".json": "csl-json", ".csv": "csv"}


@app.command("list")
def list_papers(
    library: Location,
    words: Annotated[
        list[str] | None, typer.Argument(help="Only papers with all these words or names.")
    ] = None,
    import_id: Annotated[
        str, typer.Option("--import", help="Only this import's papers.", metavar="ID|FILE")
    ] = "",
    top: Annotated[
        int | None, typer.Option(help="At most this many. Default: all.", metavar="N", min=1)
    ] = None,
    format: options.TableOrJson = PlainFormat.TABLE,
) -> None:
    """List the papers."""
    with citewalk.open_library(library) as opened:
        total, papers = opened.papers(" ".join(words or ()), import_id=import_id, limit=top)
    if format == PlainFormat.JSON:
        return emit_json({"total": total, "papers": [*map(_described, papers)]})
    width = min(32, max((len(paper.id) for paper in papers), default=0))
    _print(f"{p.id:<{width}}  {p.published[:4]:<4}  {shorten(p.label, 100)}" for p in papers)
    return say(f"{f'{len(papers):,} of ' * (len(papers) < total)}{count(total, 'paper')}.")


@app.command()
def show(id: PaperId, library: Location, format: options.TableOrJson = PlainFormat.TABLE) -> None:
    """Show a paper, and each record that it was made from."""
    with citewalk.open_library(library) as opened:
        paper, records = opened.paper(id), opened.records(id)
    if format == PlainFormat.JSON:
        given = [{"where": r.where, "import": r.import_id} | _described(r.paper) for r in records]
        return emit_json(_described(paper) | {"records": given})
    lines = [paper.title, *_details(paper), paper.link, paper.abstract]
    lines += [f"It cites {count(len(paper.references), 'work')}."] * bool(paper.references)
    _print(filter(None, lines))
    _print(["", f"From {count(len(records), 'record')}:"])
    for record in records:
        where = record.where or "An earlier version's import"
        _print([f"  {where}{' (replaces the others)' * bool(record.replaces)}"])
        _print(f"    {line}" for line in (record.paper.label, *_details(record.paper)))
    return None


@app.command()
def export(
    library: Location,
    format: Annotated[
        FileFormat | None,
        typer.Option(help="Default: by the ending of --output, else jsonl.", case_sensitive=False),
    ] = None,
    output: options.Output = None,
) -> None:
    """Write out every paper. Importing the jsonl gives the same papers and links."""
    check_output(output)
    chosen: Any = str(format or _ENDINGS.get(Path(output or "").suffix.lower(), "jsonl"))
    with citewalk.open_library(library) as opened:
        parts = opened.export_parts(chosen)
        if output:
            with output.open("w", encoding="utf-8", newline="") as file:
                file.writelines(parts)
        else:
            for part in parts:
                emit(part, None)


@app.command()
def imports(library: Location, format: options.TableOrJson = PlainFormat.TABLE) -> None:
    """List the imported files, with what each added, merged, skipped and deleted."""
    with citewalk.open_library(library) as opened, activity("Reading"):
        files = opened.imports()
    if format == PlainFormat.JSON:
        return emit_json({"imports": [file.to_dict() for file in files]})
    return _print(
        f"{f.id:<10}  {f.at[:10]:<10}  {f.file}: {f.read:,} read, {f.added:,} added, "
        f"{f.merged:,} merged, {f.skipped:,} skipped, {f.deleted:,} deleted"
        for f in files
    )


@app.command()
def remove(
    library: Location,
    ids: Annotated[list[str] | None, typer.Argument(help="Papers.", metavar="[ID]...")] = None,
    import_id: Annotated[
        str, typer.Option("--import", help="Or else all of one import.", metavar="ID|FILE")
    ] = "",
) -> None:
    """Remove papers, or an import's records. Runs and marks stay readable."""
    if bool(ids) == bool(import_id):
        raise UsageError("Give either the papers' ids or --import ID.")
    with citewalk.open_library(library) as opened, activity("Removing"):
        papers = opened.remove(*ids) if ids else []
        removed = len(papers) if ids else opened.remove_import(import_id)
    _print(f"Removed {_named(paper)}" for paper in papers)
    if import_id:
        _print([f"Removed the import, and {count(removed, 'paper')} that no other brought."])


@app.command()
def duplicates(library: Location, format: options.TableOrJson = PlainFormat.TABLE) -> None:
    """List the pairs that may be one work. Settle each with merge or distinct."""
    with citewalk.open_library(library) as opened, activity("Comparing"):
        pairs = opened.duplicates()
    if format == PlainFormat.JSON:
        found = [{"papers": [*map(_described, papers)], "why": why} for papers, why in pairs]
        return emit_json({"total": len(found), "pairs": found})
    for papers, why in pairs:
        _print([why])
        for paper in papers:
            _print([f"  {_named(paper)}", f"    {_citation(paper)}"])
        _print([""])
    advice = " Settle each with `citewalk library merge ID ID` or `distinct ID ID`."
    return say(f"{count(len(pairs), 'possible duplicate')}.{advice * bool(pairs)}")


@app.command()
def merge(ids: PaperIds, library: Location) -> None:
    """Make one paper of several. The first one's title stays, and split undoes it."""
    with citewalk.open_library(library) as opened:
        _print([f"Merged into {_named(opened.merge(*ids))}"])


@app.command()
def distinct(ids: PaperIds, library: Location) -> None:
    """Settle that possible duplicates are different works."""
    with citewalk.open_library(library) as opened:
        opened.keep_apart(*ids)
    _print(["They stay apart."])


@app.command()
def split(id: PaperId, library: Location) -> None:
    """Undo a paper's merges: each record becomes a paper, and no import joins them again."""
    with citewalk.open_library(library) as opened:
        papers = opened.split(id)
    _print([f"Split into {len(papers)} papers:", *(f"  {_named(paper)}" for paper in papers)])


def _print(lines: Iterable[str]) -> None:
    emit("".join(f"{line}\n" for line in lines), None)


def _described(paper: "Paper") -> dict[str, Any]:
    return {name: getattr(paper, name) for name in (*_FIELDS, "abstract", "keywords", "link")}


def _named(paper: "Paper") -> str:
    return f"{paper.id}  {shorten(paper.label, 200)}"


def _details(paper: "Paper") -> list[str]:
    return [*filter(None, [_citation(paper)]), ", ".join(paper.ids)]


def _citation(paper: "Paper") -> str:
    authors = "; ".join(paper.authors[:6]) + " et al" * (len(paper.authors) > 6)
    place = paper.volume + f"({paper.issue})" * bool(paper.issue)
    parts = (authors, paper.published, paper.venue, place, paper.pages)
    return " | ".join(filter(None, parts))
