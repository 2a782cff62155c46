"""Files of chats to imitate, in PaSa's format, and their tokens as a served model reads them."""

from pathlib import Path
from typing import Any, NamedTuple

from citewalk.core.errors import CitewalkError
from citewalk.core.language_model import Message, Prompt
from citewalk.formats.io.jsonl import every_object
from citewalk.models.language.generation import encode
from citewalk.training.data.splits import text_tie

IGNORED = -100


class Piece(NamedTuple):
    text: str
    learnt: bool
    """False for an observation, which a row marks with `"weight": 0`."""


class Chat(NamedTuple):
    prompt: str
    turn: tuple[Piece, ...]
    ties: tuple[str, ...]


def read_chats(path: Path) -> list[Chat]:
    return [_chat(where, record) for where, record in every_object(path)]


def tokenised(chat: Chat, tokenizer: Any) -> dict[str, list[int]]:
    ids = encode(tokenizer, Prompt((Message("user", chat.prompt),), 0))
    labels = [IGNORED] * len(ids)
    for piece in chat.turn:
        tokens = tokenizer.encode(piece.text, add_special_tokens=False)
        ids += tokens
        labels += tokens if piece.learnt else [IGNORED] * len(tokens)
    end = [] if tokenizer.eos_token_id is None else [tokenizer.eos_token_id]
    return {"input_ids": ids + end, "labels": labels + end}


def _chat(where: str, record: dict[str, Any]) -> Chat:
    messages = record.get("messages")
    try:
        (role, prompt, _), *rest = map(_message, messages or ())
    except (ValueError, TypeError):
        role, prompt, rest = "", "", []
    if role != "user" or {role for role, _, _ in rest} != {"assistant"}:
        raise CitewalkError(
            f"{where}: \"messages\" must be the user's prompt and then the assistant's reply, each "
            'with "role" and "content". `citewalk data` makes such files.'
        )
    turn = tuple(Piece(text, learnt) for _, text, learnt in rest)
    ties = (text_tie(str(record.get("query") or prompt)), str(record.get("source") or ""))
    return Chat(prompt, turn, ties)


def _message(given: object) -> tuple[str, str, bool]:
    fields = {key.lower(): each for key, each in given.items()} if isinstance(given, dict) else {}
    if not isinstance(text := fields.get("content"), str):
        raise ValueError
    storable = text.encode(errors="replace").decode()
    return str(fields.get("role")).lower(), storable, fields.get("weight") != 0
