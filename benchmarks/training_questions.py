"""Writes BioASQ's questions as splits for training: half of the factoids are held out.

List questions join the training split alone, and any one item answers them.
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path

from citewalk.evaluation.questions import read_questions
from citewalk.training.data.splits import question_splits
from citewalk.training.recipe import load_recipe


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bioasq", type=Path)
    parser.add_argument("output", type=Path)
    options = parser.parse_args()
    shares = load_recipe("cpu").data.model_copy(update={"dev_share": 0.05, "test_share": 0.5})
    splits = question_splits(options.bioasq / "questions.jsonl", shares)

    def pmids(*questions) -> set[str]:
        return {id.partition(":")[2] for each in questions for id in each.evidence}

    held_out = pmids(*splits["dev"], *splits["test"])
    lists = [
        replace(each, answers=sum(each.items, ()))
        for each in read_questions(options.bioasq / "more-questions.jsonl", ["list"])
        if held_out.isdisjoint(pmids(each))
    ]
    for name, extra in (("factoids", []), ("all", lists)):
        (folder := options.output / name).mkdir(parents=True, exist_ok=True)
        for split, questions in (splits | {"train": splits["train"] + extra}).items():
            rows = [
                {"id": q.id, "question": q.text, "answers": q.answers, "evidence": q.evidence}
                for q in questions
            ]
            (folder / f"{split}.jsonl").write_text("".join(json.dumps(r) + "\n" for r in rows))


if __name__ == "__main__":
    main()
