"""What the runs on a Transformers `Trainer` share: its arguments, and its link to the logbook."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from transformers import PrinterCallback, TrainerCallback

from citewalk.training.job import Job
from citewalk.training.logbook import Figures, Logbook
from citewalk.training.processes import on_cpu, uses_bf16
from citewalk.training.recipe import Sft

LOSS_FIGURES = {"loss": "loss", "grad_norm": "gradient_norm"}


class _AlreadyDone(Exception):
    pass


def common_arguments(job: Job, logbook: Logbook) -> dict[str, Any]:
    return {
        "output_dir": str(logbook.states),
        "seed": job.recipe.seed,
        "learning_rate": logbook.schedule.learning_rate,
        "save_strategy": "steps",
        "save_steps": logbook.schedule.validate_every,
        "save_total_limit": 1,
        "logging_steps": 1,
        "logging_nan_inf_filter": False,
        "report_to": "none",
        "disable_tqdm": True,
        "use_cpu": on_cpu(),
        "bf16": uses_bf16(job.recipe.weights),
        "activation_checkpointing": job.recipe.weights.activation_checkpointing,
        "ddp_find_unused_parameters": False,
    }


def epoch_arguments(settings: Sft) -> dict[str, Any]:
    return {
        "num_train_epochs": settings.epochs,
        "weight_decay": settings.weight_decay,
        "warmup_steps": settings.warmup_share,
        "per_device_train_batch_size": settings.batch,
        "per_device_eval_batch_size": settings.batch,
        "gradient_accumulation_steps": settings.accumulate,
    }


def run_trainer(
    trainer: Any, logbook: Logbook, names: Mapping[str, str], measure: Callable[[], Figures]
) -> None:
    """`names` are the trainer's figures to record, each with our name for it."""

    class Bookkeeper(TrainerCallback):
        def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
            logbook.validate(state.global_step, trainer.model, measure)
            if logbook.has_stalled or state.global_step >= state.max_steps:
                raise _AlreadyDone  # the trainer has loaded the weights, and would take a step

        def on_log(self, args: Any, state: Any, control: Any, **given: Any) -> None:
            if "loss" in (logs := given["logs"]):
                known = {
                    name: logs[key] for key, name in names.items() if logs.get(key) is not None
                }
                logbook.record(state.global_step, {name: float(known[name]) for name in known})

        def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
            logbook.validate(state.global_step, trainer.model, measure)
            control.should_training_stop |= logbook.has_stalled

    trainer.remove_callback(PrinterCallback)
    trainer.add_callback(Bookkeeper())
    with suppress(_AlreadyDone):
        trainer.train(resume_from_checkpoint=logbook.saved_state and str(logbook.saved_state))
