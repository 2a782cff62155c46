"""Runs commands in two processes, set up as by `accelerate launch`, that share the slow imports."""

import json
import os
import signal
import sys
import traceback
from pathlib import Path

import torch

import citewalk.training.grpo.loop
import citewalk.training.ppo.loop
import citewalk.training.sft  # noqa: F401
from citewalk.cli import main
from citewalk.training.logbook import Logbook

validate, record = Logbook.validate, Logbook.record


def noting_what_is_held(logbook, step, network, measure):
    held = [getattr(each, "_local_tensor", each) for each in network.state_dict().values()]
    row = [
        logbook.states.parent.name,
        sum(map(torch.numel, held)),
        sum(w.sum().item() for w in held),
    ]
    with Path(f"held-{os.environ['RANK']}").open("a", encoding="utf-8") as file:
        print(json.dumps(row), file=file)
    validate(logbook, step, network, measure)


def cut_once(logbook, step, figures):
    record(logbook, step, figures)
    if logbook.states.parent.name.endswith("cut") and step == 3 and not logbook.saved_state:
        raise KeyboardInterrupt


def start(rank):
    if child := os.fork():
        return child
    os.environ.update(RANK=rank, LOCAL_RANK=rank, WORLD_SIZE="2", LOCAL_WORLD_SIZE="2")
    try:
        for command, status in json.loads(sys.argv[1]):
            assert main(command) == status, command
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    sys.stdout.flush()
    os._exit(0)


Logbook.validate, Logbook.record = noting_what_is_held, cut_once
running = [*map(start, "01")]
while running:
    child, failed = os.wait()
    running.remove(child)
    if failed:
        for other in running:  # it would wait for its partner
            os.kill(other, signal.SIGKILL)
        sys.exit(1)
