"""The flags that say how to read a statement, for every command that reads one."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import fields
from typing import Annotated, Any, TypeVar

import typer

from ledgertot.statements.options import ReadOptions, flag_of

_Result = TypeVar("_Result")


def with_read_flags(command: Callable[..., _Result]) -> Callable[..., _Result]:
    """Replace the command's parameter `options` with one flag for each of its fields."""
    signature = inspect.signature(command, eval_str=True)
    parameters = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for parameter in signature.parameters.values()
        if parameter.name != "options"
    ]
    for choice in fields(ReadOptions):
        about = choice.metadata
        option = typer.Option(flag_of(choice.name), help=about["help"], metavar=about["metavar"])
        parameters.append(
            inspect.Parameter(
                choice.name,
                inspect.Parameter.KEYWORD_ONLY,
                default=None,
                annotation=Annotated[str | None, option],
            )
        )

    @functools.wraps(command)
    def with_options(**arguments: Any) -> _Result:
        given = {choice.name: arguments.pop(choice.name, None) for choice in fields(ReadOptions)}
        return command(**arguments, options=ReadOptions(**given))

    with_options.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    with_options.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_options
