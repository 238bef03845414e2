"""The flags that name a language model and limit it, for every command that can use one."""

from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from typing import Annotated, Any, TypeVar

import typer

from ledgertot.cli.flag_groups import with_flag_group
from ledgertot.config.model import ModelConfig

_Result = TypeVar("_Result")


def _dollars(text: str) -> Decimal:
    try:
        return Decimal(text.strip().removeprefix("$"))
    except InvalidOperation:
        raise typer.BadParameter("must be US dollars, such as 0.50") from None


def _option(flag: str, metavar: str, about: str, **settings: Any) -> Any:
    return typer.Option(flag, metavar=metavar, help=about, **settings)


_FLAGS = {
    "model_name": Annotated[
        str | None,
        _option("--model", "NAME", "Ask this litellm model about doubtful rows."),
    ],
    "api_base": Annotated[
        str | None,
        _option("--api-base", "URL", "The model's server, such as http://localhost:8080/v1."),
    ],
    "samples": Annotated[
        int | None,
        _option("--samples", "N", "Ask N times, and trust what the answers agree on (default 1)."),
    ],
    "max_calls": Annotated[
        int | None,
        _option("--max-calls", "N", "Call the model at most N times (default 50)."),
    ],
    "max_cost": Annotated[
        Decimal | None,
        _option("--max-cost", "USD", "Spend at most this on it (default 1).", parser=_dollars),
    ],
    "timeout": Annotated[
        float | None,
        _option("--model-timeout", "SECONDS", "Wait this long for each reply (default 60)."),
    ],
    "show_prompts": Annotated[
        bool | None,
        typer.Option("--show-prompts", help="Show what the model would be sent; send nothing."),
    ],
}


def _gather(model_name: str | None, show_prompts: bool | None, **rest: Any) -> dict[str, Any]:
    return {"model": ModelConfig(model_name, **rest), "show_prompts": bool(show_prompts)}


def with_model_flags(command: Callable[..., _Result]) -> Callable[..., _Result]:
    """Replace the command's parameters `model` and `show_prompts` with the model's flags."""
    return with_flag_group(command, _FLAGS, ("model", "show_prompts"), _gather)
