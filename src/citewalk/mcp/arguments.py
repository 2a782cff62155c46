"""What the tools take."""

from collections.abc import Callable
from inspect import Parameter, signature
from typing import Annotated, Any, TypeVar

from pydantic import Field

from citewalk._api.remote import LONGEST_ITEM, remote_fields

_Tool = TypeVar("_Tool", bound=Callable[..., Any])
_NAME = "An id from another tool, a DOI, an arXiv id, a PMID or an exact title."

Name = Annotated[str, Field(min_length=1, max_length=LONGEST_ITEM, description=_NAME)]
RunName = Annotated[str, Field(description='A run from search_papers, or "last" for your newest.')]
Limit = Annotated[int, Field(ge=1, le=100, description="The most papers to return.")]
Offset = Annotated[int, Field(ge=0, le=10**5, description="Papers to skip, for paging.")]


def options(spec: type, **items: Any) -> Callable[[_Tool], _Tool]:
    """Gives a tool an argument for each option of a specification, through its `**chosen`."""

    def decorate(tool: _Tool) -> _Tool:
        declared = signature(tool)
        own = [each for each in declared.parameters.values() if each.kind != each.VAR_KEYWORD]
        added = [
            Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=kind)
            for name, (kind, default) in remote_fields(spec, **items).items()
        ]
        vars(tool)["__signature__"] = declared.replace(parameters=[*own, *added])
        del tool.__annotations__["chosen"]
        tool.__annotations__ |= {each.name: each.annotation for each in added}
        return tool

    return decorate
