"""Reads the replies of OpenAI-compatible servers, which agree on less than the name suggests."""

import math
from typing import Any

from citewalk.core.language_model import Completion, Prompt, label_of
from citewalk.models.language.forms import is_json

_Scores = dict[str, float]
# Room for a model that writes "**Verdict:**" before its label, and for a key in JSON.
_TOKENS_BEFORE_LABEL, _TOKENS_BEFORE_VALUE = 6, 16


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
    open_turn = "".join(piece.text for piece in prompt.split()[1]).lstrip()
    for echo in filter(None, (open_turn, open_turn.rstrip())):
        if text.lstrip().startswith(echo):
            text = text.lstrip().removeprefix(echo)
            break
    return Completion(
        text.encode(errors="replace").decode(),
        prompt_tokens=read,
        completion_tokens=written + hidden,
        cut=choice.get("finish_reason") == "length",
        thought=bool(thought),
        opening=_opening(_positions(choice.get("logprobs") or {}), prompt),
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


def _opening(positions: list[tuple[str, _Scores]], prompt: Prompt) -> _Scores:
    """The probabilities where the label stands, which is after any thinking text."""
    written, start = "", 0
    for place, (token, _) in enumerate(positions, 1):
        written = written[-len("</think") :] + token
        if "</think>" in written:
            start = place
    wanted = set(map(label_of, prompt.labels))
    reach = _TOKENS_BEFORE_VALUE if is_json(prompt) else _TOKENS_BEFORE_LABEL
    candidates = positions[start : start + reach]
    labelled = [scores for token, scores in candidates if label_of(token) in wanted]
    scores = next(iter(labelled or [scores for _, scores in candidates]), {})
    return {token: math.exp(min(score, 0)) for token, score in scores.items() if score is not None}
