"""How many papers the Selector gets to read."""

from citewalk.search.run.state import Run

RECENT = 20


def judgements_left(run: Run) -> int:
    budget = run.options.max_papers
    if budget is None:
        judges_all = run.options.judges_all or run.is_listing
        budget = len(run.candidates) if judges_all else run.options.amounts.judged
    return max(budget - (len(run.judged) - run.header.judged_before_leg), 0)


def has_run_dry(run: Run) -> bool:
    if run.options.max_papers is not None or run.options.judges_all:
        return False
    judged = len(run.judged) - run.header.judged_before_leg
    return judged >= run.options.amounts.least_judged and has_levelled_off(run)


def has_levelled_off(run: Run) -> bool:
    latest = run.judged[-RECENT:]
    return len(latest) == RECENT and not any(candidate.is_selected for candidate in latest)
