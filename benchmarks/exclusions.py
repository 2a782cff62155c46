"""Fits the reader of conditions on half of exclusions.jsonl, and tests it on the other half.

The requests are model-labelled, each over up to eight real papers on its topic. The halves share
no topic. A test request goes through the parser, and every paper is taken to be on the topic.
"""

import json
import lzma
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from fitting import fit_logistic, save_weights
from query_sets import arguments, kept

from citewalk.core.dates import DateRange
from citewalk.core.paper import Paper
from citewalk.core.request import Condition
from citewalk.search.agents import built_in_selector
from citewalk.search.ranking.weights import fitted_weights
from citewalk.search.selecting.deciding import decide
from citewalk.search.selecting.kinds import is_overview
from citewalk.search.understanding import understand
from citewalk.workspace import Workspace

LINES = Path(__file__).with_suffix(".jsonl").read_text(encoding="utf-8").splitlines()
REQUESTS = [json.loads(line) for line in LINES]


def labelled_papers(data: Path) -> dict[str, Paper]:
    wanted = {id for each in REQUESTS for id in (*each["excluded"], *each["right"])}
    papers = {}
    for collection in sorted({each["collection"] for each in REQUESTS}):
        for file in (data / collection).glob("papers*.xz"):
            with lzma.open(file, "rt", encoding="utf-8") as lines:
                found = (record for record in map(json.loads, lines) if record["id"] in wanted)
                papers |= {
                    r["id"]: Paper(id=r["id"], title=r["title"], abstract=r["abstract"])
                    for r in found
                }
    return papers


def fit(papers: dict[str, Paper], workspace: Workspace) -> None:
    reader, tables, labels = built_in_selector(workspace).reader, [], []
    for each in REQUESTS:
        if each["split"] == "fit" and not is_overview(each["exclusion"]):
            condition, ids = Condition(each["exclusion"]), each["excluded"] + each["right"]
            excerpts = [reader.excerpt(condition, papers[id]) for id in ids]
            tables.append(reader.signals(condition, excerpts))
            labels.append(np.isin(ids, each["excluded"]))
    save_weights(replace(fitted_weights(), condition=fit_logistic(tables, labels)))


def report(split: str, papers: dict[str, Paper], workspace: Workspace) -> None:
    selector, fates = built_in_selector(workspace), Counter()
    requests = [each for each in REQUESTS if each["split"] == split]
    for each in requests:
        request = understand(each["request"], DateRange())
        fates["parsed"] += bool(request.conditions)
        for label in ("excluded", "right"):
            read = [papers[id] for id in each[label]]
            for readings in selector.read(request, read, [()] * len(read)):
                fates[label, decide("yes", 1, readings)[0]] += 1
                fates[label] += 1
    print(f"{split}: {len(requests)} requests, {fates['parsed']} with a condition found")
    for label in ("excluded", "right"):
        shares = (f"{d} {fates[label, d] / fates[label]:.1%}" for d in ("yes", "maybe", "no"))
        print(f"  {fates[label]} {label} papers:", *shares)
    wrong = fates["excluded", "yes"] / (fates["excluded", "yes"] + fates["right", "yes"])
    print(f"  {wrong:.1%} of the yes papers are excluded")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--fit", action="store_true", help="write the weights, and test nothing")
    parser.add_argument("--split", default="test", choices=("fit", "test"))
    options = parser.parse_args()
    papers = kept(options.kept / "exclusions.pickle", lambda: labelled_papers(options.data))
    with Workspace() as workspace:
        if options.fit:
            fit(papers, workspace)
        else:
            report(options.split, papers, workspace)


if __name__ == "__main__":
    main()
