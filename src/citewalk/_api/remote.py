"""The options of a specification that a server's callers may set, as pydantic fields."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field

from citewalk.core.request import MAX_CONDITIONS, Condition, ConditionKind
from citewalk.core.spec import Option, options_of

LONGEST_ITEM = 2000
# JSON has one kind of number, so 3.0 is a whole one. "3" and true are not.
WHOLE = BeforeValidator(
    lambda value: int(value) if isinstance(value, float) and value.is_integer() else value
)


class Wanted(BaseModel, extra="forbid"):
    """A short, positive phrase, such as "uses dense vectors". Negation is in the kind."""

    text: Annotated[str, Field(max_length=LONGEST_ITEM)]
    kind: ConditionKind


def remote_fields(spec: type, **items: Any) -> dict[str, tuple[Any, Any]]:
    """(type, default) by name. `items` gives an option's values another type than plain text."""
    return {
        name: _field(declared, items.get(name))
        for name, declared in options_of(spec).items()
        if declared.remote
    }


def _field(declared: Option, kind: Any) -> tuple[Any, Any]:
    if declared.kind is Condition:
        listed = Annotated[list[Wanted], Field(max_length=MAX_CONDITIONS)]
        return Annotated[listed | None, Field(description=declared.help)], None
    plain: Any = Annotated[str, Field(max_length=LONGEST_ITEM)]
    if declared.choices:
        plain = Literal[declared.choices]
    elif declared.kind is int:
        plain = Annotated[int, Field(ge=declared.least, le=declared.most_remote), WHOLE]
    elif declared.kind is bool:
        plain = bool
    kind, described = kind or plain, Field(description=declared.help)
    if declared.repeats:
        return Annotated[list[kind], Field(max_length=declared.most_remote), described], []
    return Annotated[kind | None if declared.default is None else kind, described], declared.default
