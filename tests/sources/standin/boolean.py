"""Reads the services' query languages, which differ in default operator and in grouping."""

import re
from typing import NamedTuple

_TOKEN = re.compile(
    r"""(?P<bracket>[()])
      | (?:(?P<prefix>[A-Za-z_]+):)?
        (?: \[(?P<low>\S+)\ TO\ (?P<high>[^\]]+)\] | "(?P<phrase>[^"]*)" | (?P<word>[^\s()"\[]+) )
        (?:\[(?P<suffix>[^\]]+)\])?""",
    re.VERBOSE,
)
_OPERATORS = {"AND": "AND", "OR": "OR", "NOT": "NOT", "ANDNOT": "NOT"}


class BadQueryError(ValueError):
    pass


class Term(NamedTuple):
    field: str
    text: str
    is_phrase: bool = False
    high: str = ""
    """The end of a range, whose start is `text`."""


class Group(NamedTuple):
    operator: str
    parts: tuple


def parse(text, default, *, group_right=False):
    tokens = list(_TOKEN.finditer(text))[::-1]

    def sequence(depth):
        operands, operators = [], []
        while tokens and tokens[-1][0] != ")":
            token = tokens.pop()
            if token[0] in _OPERATORS:
                if token[0] == "NOT" and operators[len(operands) - 1 :] == ["AND"]:
                    operators.pop()
                if len(operators) != len(operands) - 1:
                    raise BadQueryError("misplaced operator")
                operators.append(_OPERATORS[token[0]])
                continue
            operators += [default] * (len(operands) - len(operators))
            operands.append(sequence(depth + 1) if token[0] == "(" else _term(token))
        if len(operators) != len(operands) - 1 or bool(tokens) != bool(depth):
            raise BadQueryError("empty or unbalanced")
        if depth:
            tokens.pop()
        if len(set(operators)) == 1 and operators[0] != "NOT":
            return Group(operators[0], tuple(operands))
        while operators:
            if group_right:
                operands[-2:] = [Group(operators.pop(), tuple(operands[-2:]))]
            else:
                operands[:2] = [Group(operators.pop(0), tuple(operands[:2]))]
        return operands[0]

    return sequence(0)


def terms_in(node):
    return [node] if isinstance(node, Term) else [t for part in node.parts for t in terms_in(part)]


def _term(token):
    field = (token["prefix"] or token["suffix"] or "").lower()
    text = token["low"] or token["phrase"] or token["word"] or ""
    return Term(field, text, token["phrase"] is not None, token["high"] or "")
