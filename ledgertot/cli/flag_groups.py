"""Lets several commands share a group of flags, which typer has no way to say."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

_Result = TypeVar("_Result")


def with_flag_group(
    command: Callable[..., _Result],
    flags: Mapping[str, Any],
    replaces: tuple[str, ...],
    gather: Callable[..., Mapping[str, Any]],
) -> Callable[..., _Result]:
    """Show typer `flags` in place of the parameters in `replaces`. Groups can be stacked.

    `flags` maps names to annotations. `gather` is called with each flag's value by name, None
    when it was not given, and returns the arguments for the replaced parameters.
    """
    keyword = inspect.Parameter.KEYWORD_ONLY
    signature = inspect.signature(command, eval_str=True)
    kept = [
        p.replace(kind=keyword) for p in signature.parameters.values() if p.name not in replaces
    ]
    added = [
        inspect.Parameter(name, keyword, default=None, annotation=annotation)
        for name, annotation in flags.items()
    ]

    @functools.wraps(command)
    def with_flags(**arguments: Any) -> _Result:
        given = {name: arguments.pop(name, None) for name in flags}
        return command(**arguments, **gather(**given))

    with_flags.__signature__ = signature.replace(parameters=kept + added)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {each.name: each.annotation for each in kept + added}
    return with_flags
