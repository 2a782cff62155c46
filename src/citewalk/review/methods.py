"""A paragraph on a review's search and screening, for a methods section."""

from collections.abc import Iterable
from importlib.metadata import version

from citewalk.core.request import BUILT_IN
from citewalk.core.text import count
from citewalk.review.flow import Flow
from citewalk.review.teams import agreement_of
from citewalk.search.run.state import Run


def methods_paragraph(run: Run, flow: Flow) -> str:
    header, main, other = run.header, flow.databases, flow.other
    first, last = header.created[:10], max((s.at for s in run.steps), default=header.created)[:10]
    when = f"on {first}" if last <= first else f"between {first} and {last}"
    places = _listed(
        f"{'our ' * (name == 'library')}{name} ({n:,})"
        for name, n in (+main.identified).most_common()
    )
    sentences = [
        f"With citewalk {version('citewalk')}, {when}, we identified "
        f"{count(main.identified.total(), 'record')}{places and ' in '}{places}, "
        f"and removed {count(main.duplicates, 'duplicate')}."
    ]
    if run.request.dates:
        sentences.append(f"Publication dates were limited to those {run.request.dates}.")
    if updates := [sequel.at[:10] for sequel in header.sequels if sequel.kind == "update"]:
        sentences.append(f"The searches were run again on {_listed(dict.fromkeys(updates))}.")
    if ways := _listed(f"{n:,} ({name.lower()})" for name, n in other.identified.items()):
        sentences.append(f"Other methods added {ways}.")
    both = (main, other)
    if rejected := sum(column.removed["Rejected by the Selector"] for column in both):
        model = "its built-in models" if header.selector == BUILT_IN else header.selector
        sentences.append(
            f"With {model} it rejected {count(rejected, 'record')} that no person screened."
        )
    if screened := sum(column.screened for column in both):
        sentences.append(f"{_screeners(run)} {count(screened, 'record')} by title and abstract.")
    sentences += map(str, agreement_of(run.ledger))
    included = sum(map(flow.included, both))
    if flow.has_full_text_stage:
        assessed = count(sum(column.assessed for column in both), "full text")
        sentences.append(f"We assessed {assessed}, and included {included:,}.")
    elif screened:
        sentences.append(f"We included {included:,}.")
    if waiting := sum(column.awaiting.total() for column in both):
        sentences.append(f"Screening is not finished for {count(waiting, 'record')}.")
    return " ".join(sentences)


def _screeners(run: Run) -> str:
    if run.ledger.is_team:
        return "Two reviewers for each record, blind to each other's decisions, screened"
    return "One reviewer screened"


def _listed(items: Iterable[str]) -> str:
    *firsts, last = [*items] or [""]
    return f"{', '.join(firsts)} and {last}" if firsts else last
