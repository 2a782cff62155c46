"""Draws the manual's figure of effort, from what recall.py and speed.py left in a folder."""

import argparse
import json
from pathlib import Path

import matplotlib.pyplot as plt

IMAGES = Path(__file__).parents[1] / "docs" / "images"
# Recall@50 of the plain script's method, as published with the corpora.
PLAIN_RECALL = {
    "real": 0.359,
    "auto": 0.332,
    "litsearch": 0.605,
    "related-work": 0.184,
    "cystic-fibrosis": 0.372,
    "synergy": 0.212,
}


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
    parser.add_argument("folder", type=Path)
    effort(parser.parse_args().folder)
    plt.savefig(IMAGES / "effort.png", dpi=90)


if __name__ == "__main__":
    main()
