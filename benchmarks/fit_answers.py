"""Fits the weights and thresholds of `ask`, and writes them to qa/weights.json.

Name the parts to fit, or none for all. The readers' outputs are cached, so a refit is quick.
"""

import json
from collections.abc import Iterable, Sequence
from importlib.resources import files
from pathlib import Path

import numpy as np
from answer_sets import DIRECTIONS, Case, Sets, is_right, overlaps_evidence
from query_sets import arguments
from scipy.optimize import minimize

from citewalk.qa import built_in, effects, fitted, phrases, verdicts
from citewalk.qa.matching import exact_match

Example = tuple[Sequence[fitted.Features], Sequence[float]]
"""Each option's features, and how much it counts that this option wins."""

TRIALS = 200
UNANSWERABLE_WEIGHT = 0.5


def fit(name: str, examples: Iterable[Example], penalty: float = 1.0) -> None:
    """A conditional logit: the options' scores go through a softmax."""
    examples = [(options, counts) for options, counts in examples if any(counts)]
    names = sorted({key for options, _ in examples for each in options for key in each})
    rows = np.array([[each.get(key, 0) for key in names] for o, _ in examples for each in o], float)
    counts = np.concatenate([np.array(each, float) for _, each in examples])
    sizes = [len(options) for options, _ in examples]
    starts, group = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(sizes)), sizes)
    penalties = np.array([0.01 if key == "bias" else penalty for key in names])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = rows @ weights
        logs = scores - np.logaddexp.reduceat(scores, starts)[group]
        expected = np.exp(logs) * np.add.reduceat(counts, starts)[group]
        gradient = rows.T @ (expected - counts) + penalties * weights
        return -counts @ logs + penalties @ weights**2 / 2, gradient

    best = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B").x
    fitted.weights()[name] = dict(zip(names, np.round(best, 3).tolist(), strict=True))
    print(name, len(examples), fitted.weights()[name], flush=True)


def binary(features: fitted.Features, is_so: float, weight: float = 1.0) -> Example:
    return [{**features, "bias": 1}, {}], [weight * is_so, weight * (1 - is_so)]


def one_of(options: Sequence[fitted.Features], right: Sequence[float]) -> Example:
    return options, [each / max(sum(right), 1) for each in right]


def pooled(vote: verdicts.Vote) -> list[dict[str, float]]:
    """Each choice's features, as the ballots' weighted mean."""
    options = [{} for _ in vote.ballots[0].features]
    for ballot in vote.ballots:
        for total, features in zip(options, ballot.features, strict=True):
            for key, value in features.items():
                total[key] = total.get(key, 0) + ballot.weight * value
    return options


def bearing(sets: Sets, case: Case) -> list:
    return built_in.bearing_sentences(case.question, case.texts, sets.workspace, named=case.named)


def weighed(sets: Sets, case: Case) -> list[phrases.Weighed]:
    readers = sets.workspace.reader, sets.workspace.checker
    return phrases.weigh(case.question, bearing(sets, case), *readers, named=case.named)


def attempts(sets: Sets, cases: Iterable[Case]) -> list[tuple[Case, built_in.Attempt]]:
    made = (
        (c, built_in.attempt(c.question, c.texts, sets.workspace, named=c.named)) for c in cases
    )
    return [(case, attempt) for case, attempt in made if attempt.answer.answer]


def only(features: fitted.Features, names: str) -> dict[str, float]:
    return {name: features[name] for name in names.split()}


def fit_phrases(sets: Sets) -> None:
    rows = sets.bioasq("factoid", fitting=True)
    cases = [*map(sets.searched, rows), *sets.own(fitting=True)]
    cases = [case for case in cases if case.question.kind == "factoid"]
    found = [(case, weighed(sets, case)) for case in cases]
    examples = (
        one_of(
            [w.features for w in each],
            [exact_match(w.candidate.text, c.row["answers"]) for w in each],
        )
        for c, each in found
    )
    fit("phrase", examples, penalty=3)
    lacking = [sets.searched(row, answerable=False) for row in rows]
    tried = attempts(sets, [*cases, *(c for c in lacking if c.question.kind == "factoid")])
    signs = "margin lead checker unanswerable correct wrong_kind relevance length"
    for gate, names in (
        ("right", f"{signs} near_share share names_missing papers_marking strength"),
        ("right_in_paper", f"{signs} near_share"),
    ):
        examples = (
            binary(
                only(attempt.features, names),
                case.is_answerable and is_right(case, attempt.answer),
                1 if case.is_answerable or case.named else UNANSWERABLE_WEIGHT,
            )
            for case, attempt in tried
            if attempt.gate == gate
        )
        fit(gate, examples)


def fit_lists(sets: Sets) -> None:
    cases = [c for c in map(sets.searched, sets.bioasq("list", True)) if c.question.kind == "list"]
    examples = (
        binary(
            each.features, any(exact_match(each.candidate.text, item) for item in case.row["items"])
        )
        for case in cases
        for each in weighed(sets, case)
    )
    fit("item", examples, penalty=3)
    lacking = [sets.searched(row, answerable=False) for row in sets.bioasq("list", True)[::3]]
    signs = "margin unanswerable relevance near_share names_missing strength"
    examples = (
        binary(only(attempt.features, signs), case.is_answerable)
        for case, attempt in attempts(sets, [*cases, *lacking])
        if attempt.answer.items
    )
    fit("listed", examples, penalty=0.5)


def fit_yes_or_no(sets: Sets) -> None:
    rows = sets.bioasq("yes-no", fitting=True)
    cases = [c for c in map(sets.searched, rows) if c.question.kind == "yes-no"]
    said = [case.row["answers"][0] for case in cases]
    examples = (
        # Most of these questions have "yes" for an answer, which says nothing of a user's.
        (
            pooled(verdicts.on_yes_or_no(case.question, sentences, sets.workspace.checker)),
            [(each == answer) * len(said) / said.count(each) / 2 for each in ("yes", "no")],
        )
        for case, answer in zip(cases, said, strict=True)
        if (sentences := bearing(sets, case))
    )
    fit("yes_or_no", examples, penalty=0.5)
    lacking = [sets.searched(case.row, answerable=False) for case in cases]
    examples = (
        binary(
            built_in.how_near(case.question, verdicts.voters(sentences)[0]),
            case.is_answerable,
            1 if case.is_answerable else UNANSWERABLE_WEIGHT / 2,
        )
        for case in [*cases, *lacking]
        if (sentences := bearing(sets, case))
    )
    fit("on_topic", examples, penalty=0.5)


def fit_choices(sets: Sets) -> None:
    cases = [c for c in sets.own(fitting=True) if c.named and c.question.choices]
    examples = (
        one_of(
            pooled(verdicts.on_choices(c.question, bearing(sets, c), sets.workspace.checker)),
            [choice in c.row["answers"] for choice in c.question.choices],
        )
        for c in cases
        if c.question.kind == "choice"
    )
    fit("choice", examples, penalty=0.3)
    fit("stated", (binary(a.features, c.is_answerable) for c, a in attempts(sets, cases)), 0.2)


def fit_effects(sets: Sets) -> None:
    rows, workspace = sets.trials(fitting=True), sets.workspace

    def ranking(case: Case, found: list) -> Example:
        return one_of(
            [f for _, f in found], [overlaps_evidence(s.text, case.row) for s, _ in found]
        )

    cases = [sets.trial(row, place % 3) for place, row in enumerate(rows[::2])]
    fit("lead", (ranking(c, effects.shortlist(c.question, c.texts)) for c in cases))
    cases = cases[:: len(cases) // TRIALS][:TRIALS]
    found = [effects.findings(c.question, c.texts, workspace.cross_encoder) for c in cases]
    fit(
        "finding",
        (
            ranking(c, [(s, effects.standing(s, f)) for s, f in each])
            for c, each in zip(cases, found, strict=True)
        ),
    )
    found = [effects.findings(c.question, c.texts, workspace.cross_encoder) for c in cases]
    examples = (
        one_of(
            pooled(verdicts.on_direction(c.question, each, workspace.checker)),
            [choice == c.row["answer"] for choice in DIRECTIONS],
        )
        for c, each in zip(cases, found, strict=True)
    )
    fit("direction", examples)
    # The same trial's groups, with an outcome that another trial measured.
    lacking = [
        sets.trial(case.row | {"outcome": other.row["outcome"]}, place % 3, answerable=False)
        for place, (case, other) in enumerate(zip(cases[::2], cases[::-2], strict=True))
    ]
    examples = (
        binary(
            effects.how_reported(effects.findings(c.question, c.texts, workspace.cross_encoder)),
            c.is_answerable,
            1 if c.is_answerable else UNANSWERABLE_WEIGHT,
        )
        for c in [*cases, *lacking]
    )
    fit("reported", examples, penalty=0.2)


PARTS = {
    "phrases": fit_phrases,
    "lists": fit_lists,
    "yes-no": fit_yes_or_no,
    "choices": fit_choices,
    "effects": fit_effects,
}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    options = parser.parse_args()
    sets = Sets(options.data, options.libraries)
    file = Path(str(files("citewalk.qa").joinpath("weights.json")))
    for part in options.parts or PARTS:
        PARTS[part](sets)
        file.write_text(json.dumps(fitted.weights(), indent=2, sort_keys=True) + "\n", "utf-8")


if __name__ == "__main__":
    main()
