"""How many papers the Selector gets to read."""

from citewalk.search.run.state import Run
from citewalk.search.run.values import Candidate
from citewalk.search.selecting.kinds import is_overview

RECENT = 20
_READINGS_PER_JUDGEMENT = 0.4
_LEAST_READ = 8
_CONDITIONS_COUNTED = 3


def judgements_left(run: Run) -> int:
    budget = run.options.max_papers
    if budget is None:
        judges_all = run.options.judges_all or run.is_listing
        budget = len(run.candidates) if judges_all else run.options.amounts.judged
    return max(budget - (len(run.judged) - run.header.judged_before_leg), 0)


def readings_left(run: Run) -> int:
    """How many more papers may be read for their conditions, which is the slowest step."""
    slow = {each for each in run.request.conditions if not is_overview(each.text)}
    budget = max(len(run.judged), run.options.amounts.judged * (run.header.leg + 1))
    papers = _READINGS_PER_JUDGEMENT * budget / min(len(slow) or 1, _CONDITIONS_COUNTED)
    read = sum(
        any(
            each.condition in slow and each.probability is not None for each in c.judgement.criteria
        )
        for c in run.judged
        if c.judgement
    )
    return max(max(int(papers), _LEAST_READ) - read, 0)


def has_run_dry(run: Run) -> bool:
    if run.options.max_papers is not None or run.options.judges_all:
        return False
    judged = len(run.judged) - run.header.judged_before_leg
    return judged >= run.options.amounts.least_judged and has_levelled_off(run)


def has_levelled_off(run: Run) -> bool:
    latest = run.judged[-RECENT:]
    return len(latest) == RECENT and not any(map(is_match, latest))


def is_match(candidate: Candidate) -> bool:
    """Selected, or on the topic taken alone. Decisions alone would fall off with rank anyway."""
    judgement = candidate.judgement
    if candidate.is_selected or candidate.user_verdict or not judgement:
        return candidate.is_selected
    return not judgement.is_excluded and (judgement.on_topic or 0) >= 0.5
