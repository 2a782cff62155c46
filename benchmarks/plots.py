"""Draws the manual's figures: `learning` from learning.sh, `effort` from recall.py and speed.py."""

import argparse
import json
from pathlib import Path

import matplotlib.pyplot as plt

IMAGES = Path(__file__).parents[1] / "docs" / "images"
CURVES = {
    "crawler-sft": ("Crawler, SFT: loss", "loss", "loss"),
    "crawler-ppo": ("Crawler, PPO: reward for a query", "reward", "reward"),
    "qa-sft": ("QA, SFT: loss", "loss", "loss"),
    "qa-grpo": ("QA, GRPO: exact match", "reward", "exact_match"),
    "cross-encoder": ("Cross-encoder: AUC", None, "auc"),
}
# Recall@50 of the plain script's method, as published with the corpora.
PLAIN_RECALL = {
    "real": 0.359,
    "auto": 0.332,
    "litsearch": 0.605,
    "related-work": 0.184,
    "cystic-fibrosis": 0.372,
    "synergy": 0.212,
}


def learning(folder: Path) -> None:
    _, panels = plt.subplots(2, 3, figsize=(11, 5.5), layout="constrained")
    for panel, (run, (title, *names)) in zip(panels.flat, CURVES.items(), strict=False):
        rows = [*map(json.loads, (folder / run / "metrics.jsonl").read_text().splitlines())]
        styles = ({"color": "0.6"}, {"color": "C0", "marker": "o"})
        for kind, name, style in zip(("train", "validation"), names, styles, strict=True):
            if points := [(row["step"], row[name]) for row in rows if name and row["kind"] == kind]:
                panel.plot(*zip(*points, strict=True), label=kind, **style)
        panel.set(title=title, xlabel="step")
    panels[-1, -1].axis("off")
    panels[-1, -1].legend(*panels[0, 0].get_legend_handles_labels(), loc="center", frameon=False)


def effort(folder: Path) -> None:
    seconds = json.loads((folder / "seconds.json").read_text())
    plain = seconds.pop("plain")
    _, panel = plt.subplots(figsize=(8, 4.5), layout="constrained")
    for name, baseline in PLAIN_RECALL.items():
        files = {time: folder / f"recall-{level}-{name}.json" for level, time in seconds.items()}
        points = [
            (time, json.loads(file.read_text())) for time, file in files.items() if file.exists()
        ]
        [line] = panel.plot(*zip(*points, strict=True), marker="o", label=name)
        panel.plot(plain, baseline, marker="x", color=line.get_color())
    times = seconds | {"plain script (×)": plain}
    panel.set(xscale="log", ylabel="recall@50", xlabel="a warm search of 250,000 papers")
    panel.set_xticks([*times.values()], [f"{name}\n{time:.1f} s" for name, time in times.items()])
    panel.minorticks_off()
    panel.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figure", choices=("learning", "effort"))
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    {"learning": learning, "effort": effort}[options.figure](options.folder)
    plt.savefig(IMAGES / f"{options.figure}.png", dpi=90)


if __name__ == "__main__":
    main()
