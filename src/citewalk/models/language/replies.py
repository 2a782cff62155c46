"""Reads the replies of OpenAI-compatible servers, which agree on less than the name suggests."""

import math
from collections.abc import Sequence
from typing import Any

from citewalk.core.language_model import Completion, Prompt, label_of

_Scores = dict[str, float]
# Room for a model that writes "**Verdict:**" before its label.
_TOKENS_BEFORE_LABEL = 6


def read_completion(reply: Any, prompt: Prompt) -> Completion:
    """Raises LookupError, TypeError, AttributeError or ValueError on a reply of another shape."""
    choice = reply["choices"][0]
    message = {"content": choice["text"]} if prompt.raw else choice["message"]
    text = message.get("content") or ""
    usage = reply.get("usage") or {}
    read, written = (int(usage.get(f"{kind}_tokens") or 0) for kind in ("prompt", "completion"))
    # Gemini counts its thinking only in the total.
    hidden = max(int(usage.get("total_tokens") or 0) - read - written, 0) if read else 0
    thought = (
        hidden
        or message.get("reasoning")
        or message.get("reasoning_content")
        or (usage.get("completion_tokens_details") or {}).get("reasoning_tokens")
    )
    if isinstance(text, list):  # typed parts, of which thinking may be one
        thought = thought or any(part["type"] != "text" for part in text)
        text = "".join(part["text"] for part in text if part["type"] == "text")
    # llama.cpp repeats the turn that it continued.
    open_turn = "".join(piece.text for piece in prompt.split()[1]).strip()
    if open_turn and text.lstrip().startswith(open_turn):
        text = text.lstrip().removeprefix(open_turn)
    return Completion(
        text.encode(errors="replace").decode(),
        prompt_tokens=read,
        completion_tokens=written + hidden,
        cut=choice.get("finish_reason") == "length",
        thought=bool(thought),
        opening=_opening(_positions(choice.get("logprobs") or {}), prompt.labels),
    )


def _positions(logprobs: Any) -> list[tuple[str, _Scores]]:
    """Each token written, with the log-probabilities of the likeliest in its place."""
    if "content" not in logprobs:  # the older shape, from /completions
        tokens, rivals = (logprobs.get(name) or [] for name in ("tokens", "top_logprobs"))
        return [(token, scores or {}) for token, scores in zip(tokens, rivals, strict=False)]
    return [
        (place["token"], {each["token"]: each["logprob"] for each in place["top_logprobs"]})
        for place in logprobs["content"] or []
        if place.get("top_logprobs")
    ]


def _opening(positions: list[tuple[str, _Scores]], labels: Sequence[str]) -> _Scores:
    """The probabilities where the label stands, which is after any thinking text."""
    written, start = "", 0
    for place, (token, _) in enumerate(positions, 1):
        written = written[-len("</think") :] + token
        if "</think>" in written:
            start = place
    wanted = set(map(label_of, labels))
    candidates = positions[start : start + _TOKENS_BEFORE_LABEL]
    labelled = [scores for token, scores in candidates if label_of(token) in wanted]
    scores = next(iter(labelled or [scores for _, scores in candidates]), {})
    return {token: math.exp(min(score, 0)) for token, score in scores.items() if score is not None}
