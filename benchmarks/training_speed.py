"""Episodes or sessions that are played and learnt from in a CPU minute, here and in a checkout.

training_speed.py CHECKOUT grpo QUESTIONS --library NAME --model hf:DIR

This checkout runs with the other's CPU preset, and then with its own. Each takes whole steps until
it has --least rollouts. Loading, the preflight and validation are not timed.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import tomllib
from importlib import import_module
from pathlib import Path

HERE = Path(__file__).parents[1]
PRESET = "src/citewalk/training/presets/cpu.toml"
LEFT_TO_THE_CHECKOUT = ("batch", "generation_batch")  # they change the speed, and not the result


def measure(method: str, least: int, command: list[str]) -> None:
    """With whichever citewalk is on the path."""
    from citewalk.cli import main
    from citewalk.training.logbook import Logbook
    from citewalk.training.policy import Policy

    opened, started, complete = [], [], Policy.complete

    def counting(policy, prompts, *rest):
        opened.extend(prompt for prompt in prompts if len(prompt.messages) == 1)
        return complete(policy, prompts, *rest)

    def record(logbook, step, figures):
        print(f"  step {step}: {figures}", file=sys.stderr)
        if len(opened) >= least and not step % getattr(logbook.schedule, "updates", 1):
            print(json.dumps([len(opened), time.process_time() - started[0]]))
            raise KeyboardInterrupt

    Policy.complete, Logbook.record = counting, record
    Logbook.validate = lambda *_: started.append(time.process_time())
    loop = import_module(f"citewalk.training.{method}")
    if hasattr(loop, "__path__"):
        loop = import_module(f"{loop.__name__}.loop")
    loop._report_trial = getattr(loop, "Run", loop).report_trial = lambda *_: None
    main(["train", method, *command])


def rate(checkout: Path, preset_of: Path, options: argparse.Namespace) -> float:
    table = tomllib.loads((preset_of / PRESET).read_text())[options.method]
    table |= {"value_warmup": 0} if options.method == "ppo" else {}
    lines = [f"{k} = {json.dumps(v)}" for k, v in table.items() if k not in LEFT_TO_THE_CHECKOUT]
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "s.toml")).write_text("\n".join([f"[{options.method}]", *lines]))
        command = [__file__, *sys.argv[1:], "--alone", "--settings", file, "-o", f"{folder}/run"]
        path = {"PYTHONPATH": str(checkout / "src"), "OMP_NUM_THREADS": "1"}
        ran = subprocess.run(
            [sys.executable, *command], env=os.environ | path, stdout=subprocess.PIPE
        )
    rollouts, seconds = json.loads(ran.stdout)
    print(f"  {rollouts} in {seconds:.1f} s", file=sys.stderr)
    return 60 * rollouts / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("method", choices=("grpo", "ppo"))
    parser.add_argument("--least", type=int, default=32)
    parser.add_argument("--alone", action="store_true", help=argparse.SUPPRESS)
    options, rest = parser.parse_known_args()
    if options.alone:
        measure(options.method, options.least, rest)
        return
    other = rate(options.checkout, options.checkout, options)
    print(f"{options.checkout}: {other:.1f} a CPU minute")
    for name, preset_of in (("its settings", options.checkout), ("this preset", HERE)):
        own = rate(HERE, preset_of, options)
        print(f"Here, with {name}: {own:.1f} a CPU minute, {own / other:.1f}×")


if __name__ == "__main__":
    main()
