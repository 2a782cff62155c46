"""Generates a batch with a Transformers model, each prompt with its own settings and seed."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import torch
from transformers import (
    LogitsProcessor,
    LogitsProcessorList,
    StoppingCriteria,
    StoppingCriteriaList,
)

from citewalk.core.language_model import Completion, Prompt
from citewalk.models.language.prefixes import Tree, Wanted, reads_trees

_RIVALS = 20
_STOP_WINDOW = 24
_PROMPTS_IN_A_PASS = 8
# A pass over this few tokens waits for the weights, so the spare places check guesses.
_CHEAP_TOKENS = 24
_LONGEST_GUESS = 7
_ECHO = 3


def encode(tokenizer: Any, prompt: Prompt) -> list[int]:
    """What the model reads. Pieces that it wrote itself keep the tokens that it sampled."""
    finished, open_turn = prompt.split()
    if prompt.raw or not tokenizer.chat_template:
        ids: list[int] = tokenizer.encode("\n".join(message.text for message in finished))
    else:
        text = tokenizer.apply_chat_template(
            [{"role": message.role, "content": message.text} for message in finished],
            add_generation_prompt=True,
            tokenize=False,
            enable_thinking=False,
        )
        if text.rstrip().endswith("<think>"):  # a template that has no switch for thinking
            text += "</think>\n\n"
        ids = tokenizer.encode(text, add_special_tokens=False)
    for piece in open_turn:
        tokens = piece.token_ids or tokenizer.encode(piece.text, add_special_tokens=False)
        ids += [token for token in tokens if token != tokenizer.eos_token_id]  # the turn goes on
    return ids


def context_length(network: Any) -> int:
    return getattr(network.config.get_text_config(), "max_position_embeddings", 2**20)


def new_tree(network: Any) -> Tree | None:
    return Tree(network, network.device) if reads_trees(network) else None


def end_tokens(network: Any, tokenizer: Any) -> set[int]:
    configured = network.generation_config.eos_token_id
    ends = {tokenizer.eos_token_id, *(configured if isinstance(configured, list) else [configured])}
    return ends - {None}


@torch.no_grad()
def generate(
    network: Any,
    tokenizer: Any,
    batch: Sequence[tuple[Prompt, list[int]]],
    abandoned: Callable[[], bool] = lambda: False,
    tree: Tree | None = None,
) -> list[Completion]:
    """One completion for each prompt and its encoding. It ends early once `abandoned`.

    What an earlier call read or wrote with the same `tree` is not read again.
    """
    context, ends = context_length(network), end_tokens(network, tokenizer)
    rows = [
        _Row(replace(p, max_tokens=min(p.max_tokens, context - len(ids))), ids, tokenizer, ends)
        for p, ids in batch
    ]
    if tree := tree or new_tree(network):
        _grow(network, tree, rows, abandoned)
    else:
        _generate_padded(network, rows, abandoned)
    return [row.completion() for row in rows]


def _grow(network: Any, tree: Tree, rows: list["_Row"], abandoned: Callable[[], bool]) -> None:
    def advance(live: list[_Row], guessed: int) -> None:
        guesses = [row.guess(guessed) for row in live]
        wanted = [
            Wanted(ids := row.ids + row.written + guess, range(len(ids))[-len(guess) - 1 :])
            for row, guess in zip(live, guesses, strict=True)
        ]
        layout = tree.lay_out(wanted)
        logits = network(**layout.inputs, logits_to_keep=layout.kept).logits[0].float().cpu()
        for row, guess, places in zip(live, guesses, layout.rows, strict=True):
            # The row chooses as it would have. A right guess only has the next scores ready.
            for place, expected in zip(places, [*guess, None], strict=True):
                if row.choose(logits[place]) != expected or row.finished:
                    break

    alike: dict[tuple[int, ...], list[_Row]] = {}
    for row in rows:
        alike.setdefault(tuple(row.ids), []).append(row)
    prompts = sorted(alike)
    for start in range(0, len(prompts), _PROMPTS_IN_A_PASS):
        if not abandoned():
            advance([row for ids in prompts[start:][:_PROMPTS_IN_A_PASS] for row in alike[ids]], 0)
    while (live := [row for row in rows if not row.finished]) and not abandoned():
        distinct = len({(*row.ids, *row.written) for row in live})
        advance(live, min(_CHEAP_TOKENS // distinct - 1, _LONGEST_GUESS))


def _generate_padded(network: Any, rows: list["_Row"], abandoned: Callable[[], bool]) -> None:
    width = max(len(row.ids) for row in rows)
    padded = [[0] * (width - len(row.ids)) + row.ids for row in rows]
    mask = [[0] * (width - len(row.ids)) + [1] * len(row.ids) for row in rows]
    network.generate(
        input_ids=torch.tensor(padded, device=network.device),
        attention_mask=torch.tensor(mask, device=network.device),
        max_new_tokens=max(row.prompt.max_tokens for row in rows),
        logits_processor=LogitsProcessorList([_Choose(rows)]),
        stopping_criteria=StoppingCriteriaList([_Finished(rows, abandoned)]),
        # The rows sample for themselves, from scores that no checkpoint's defaults have bent.
        do_sample=False,
        num_beams=1,
        repetition_penalty=1.0,
        use_cache=True,
        pad_token_id=0,
    )


@dataclass
class _Row:
    prompt: Prompt
    ids: list[int]
    tokenizer: Any
    ends: set[int]
    written: list[int] = field(default_factory=list)
    log_probs: list[float] = field(default_factory=list)
    opening: dict[str, float] = field(default_factory=dict)
    stopped: bool = False

    def __post_init__(self) -> None:
        seed = self.prompt.seed
        self._generator = None if seed is None else torch.Generator().manual_seed(seed)

    @property
    def finished(self) -> bool:
        return self.stopped or len(self.written) >= self.prompt.max_tokens

    def guess(self, most: int) -> list[int]:
        """What followed the last few tokens when they first occurred. Models copy a lot."""
        if (most := min(most, self.prompt.max_tokens - len(self.written) - 1)) <= 0:
            return []
        ids = self.ids + self.written
        ends = range(_ECHO, len(ids))
        return next((ids[e : e + most] for e in ends if ids[e - _ECHO : e] == ids[-_ECHO:]), [])

    def choose(self, logits: torch.Tensor) -> int:
        if self.prompt.labels and not self.written:
            logits = self._only_labels(logits)
        token = self._sample(logits) if self.prompt.temperature else int(logits.argmax())
        self.written.append(token)
        # A stop string's end can fuse with what follows, so it is sought in the text.
        tail = self.tokenizer.decode(self.written[-_STOP_WINDOW:]) if self.prompt.stop else ""
        self.stopped = token in self.ends or any(stop in tail for stop in self.prompt.stop)
        return token

    def completion(self) -> Completion:
        return Completion(
            self.tokenizer.decode([token for token in self.written if token not in self.ends]),
            prompt_tokens=len(self.ids),
            completion_tokens=len(self.written),
            cut=not self.stopped,
            opening=self.opening,
            token_ids=tuple(self.written),
            log_probs=tuple(self.log_probs),
        )

    def _only_labels(self, logits: torch.Tensor) -> torch.Tensor:
        """Note the free probabilities, then hold the model to one of the labels."""
        labels = [
            self.tokenizer.encode(label, add_special_tokens=False)[0]
            for label in self.prompt.labels
        ]
        probabilities = logits.softmax(-1)
        likeliest = probabilities.topk(min(_RIVALS, len(probabilities))).indices.tolist()
        names = {token: self.tokenizer.decode([token]) for token in likeliest}
        names |= dict(zip(labels, self.prompt.labels, strict=True))
        for token, name in names.items():
            self.opening[name] = self.opening.get(name, 0.0) + float(probabilities[token])
        allowed = torch.full_like(logits, -torch.inf)
        allowed[labels] = logits[labels]
        return allowed

    def _sample(self, logits: torch.Tensor) -> int:
        probabilities = (logits / self.prompt.temperature).softmax(-1).cpu()
        running = probabilities.cumsum(-1)
        if not running[-1] > 0:
            raise RuntimeError("its scores are not finite")
        while True:  # drawing again outside the top-p is many times faster than sorting
            drawn = (1 - torch.rand((), generator=self._generator)) * running[-1]
            token = int(torch.searchsorted(running, drawn))
            chance, top_p = float(probabilities[token]), self.prompt.top_p
            if chance > 1 - top_p or probabilities[probabilities > chance].sum() <= top_p:
                break
        self.log_probs.append(math.log(chance))
        return token


class _Choose(LogitsProcessor):
    def __init__(self, rows: list[_Row]) -> None:
        self._rows = rows

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> Any:
        chosen = torch.full_like(scores, -torch.inf)
        for place, row in enumerate(self._rows):
            chosen[place, 0 if row.finished else row.choose(scores[place])] = 0
        return chosen


class _Finished(StoppingCriteria):
    def __init__(self, rows: list[_Row], abandoned: Callable[[], bool]) -> None:
        self._rows = rows
        self._abandoned = abandoned

    def __call__(self, input_ids: torch.Tensor, scores: Any, **_: Any) -> Any:
        finished = [row.finished or self._abandoned() for row in self._rows]
        return torch.tensor(finished, device=input_ids.device)
