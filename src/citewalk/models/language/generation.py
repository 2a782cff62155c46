"""Generates a batch with a Transformers model, each prompt with its own settings and seed."""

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

_RIVALS = 20
_STOP_WINDOW = 24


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


def generate(
    network: Any,
    tokenizer: Any,
    batch: Sequence[tuple[Prompt, list[int]]],
    abandoned: Callable[[], bool] = lambda: False,
) -> list[Completion]:
    """One completion for each prompt and its encoding. It ends early once `abandoned`."""
    context = context_length(network)
    batch = [
        (replace(p, max_tokens=min(p.max_tokens, context - len(ids))), ids) for p, ids in batch
    ]
    configured = network.generation_config.eos_token_id
    ends = {tokenizer.eos_token_id, *(configured if isinstance(configured, list) else [configured])}
    rows = [_Row(prompt, len(ids), tokenizer, ends) for prompt, ids in batch]
    width = max(row.prompt_tokens for row in rows)
    padded = [[0] * (width - len(ids)) + ids for _, ids in batch]
    mask = [[0] * (width - len(ids)) + [1] * len(ids) for _, ids in batch]
    with torch.no_grad():
        network.generate(
            input_ids=torch.tensor(padded, device=network.device),
            attention_mask=torch.tensor(mask, device=network.device),
            max_new_tokens=max(prompt.max_tokens for prompt, _ in batch),
            logits_processor=LogitsProcessorList([_Choose(rows)]),
            stopping_criteria=StoppingCriteriaList([_Finished(rows, abandoned)]),
            # The rows sample for themselves, from scores that no checkpoint's defaults have bent.
            do_sample=False,
            num_beams=1,
            repetition_penalty=1.0,
            use_cache=True,
            pad_token_id=0,
        )
    return [row.completion() for row in rows]


@dataclass
class _Row:
    prompt: Prompt
    prompt_tokens: int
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
            prompt_tokens=self.prompt_tokens,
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
        if self.prompt.top_p < 1:
            ordered, tokens = probabilities.sort(descending=True)
            probabilities[tokens[ordered.cumsum(-1) - ordered >= self.prompt.top_p]] = 0
        token = int(torch.multinomial(probabilities, 1, generator=self._generator))
        self.log_probs.append(float(probabilities[token].log()))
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
