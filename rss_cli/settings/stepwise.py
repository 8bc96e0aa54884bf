"""The options of `stepwise`."""

from collections.abc import Mapping
from typing import (
    Any,
    Literal,
)

from rss_cli.errors import UsageError
from rss_cli.settings import STEPPING, Criterion, RectifyOptions
from rss_cli.settings.declaring import Options, declare, option_class


@option_class
class Stepping(Options):
    """How `stepwise` steps. No artifact stores these, and None suits the shape of the data."""

    direction: Literal["forward", "backward", "both"] = declare(
        "forward", "WAY", "Which way to step", STEPPING
    )
    rule: Literal["f", "oga", "stagewise"] | None = declare(
        None,
        "NAME",
        "What enters next. f, the default: the largest partial F. oga: the largest correlation "
        "with the residual, then a refit. stagewise: the same without the refit.",
        STEPPING,
    )
    alpha: float | None = declare(
        None, "LEVEL", "Add at a p-value below this; default 0.05.", STEPPING, above=0, below=1
    )
    alpha_remove: float | None = declare(
        None, "LEVEL", "Remove when it is above this; default --alpha.", STEPPING, above=0, below=1
    )
    criterion: Criterion = declare(
        "auto", "NAME", "Decides in place of tests; auto is hdbic on wide data only", STEPPING
    )
    max_size: int | None = declare(
        None, "N", "The most variables in a model, beside forced ones.", STEPPING, least=0
    )
    robust: bool = declare(False, None, "Rectify and concentrate the data first.", STEPPING)

    def __post_init__(self) -> None:
        super().__post_init__()
        direction, alpha, alpha_remove = self.direction, self.alpha, self.alpha_remove
        if (alpha or alpha_remove) and self.criterion != "auto":
            level = "--alpha" if alpha else "--alpha-remove"
            raise UsageError(f"Give {level} or --criterion, not both: one of them decides.")
        if direction == "forward" and alpha_remove:
            raise UsageError("--alpha-remove needs --direction backward or both.")
        if direction == "both" and alpha and alpha_remove and alpha_remove < alpha:
            raise UsageError(
                "--alpha-remove must be at least --alpha, or a variable enters and leaves for ever."
            )
        if self.rule == "stagewise" and direction != "forward":
            raise UsageError("--rule stagewise never refits a variable, so it only goes forward.")
        if self.rule == "oga" and direction == "backward":
            raise UsageError("--rule oga chooses what to add: use --direction forward or both.")


@option_class
class StepwiseOptions(Stepping, RectifyOptions):
    @staticmethod
    def split(given: Mapping[str, Any]) -> tuple[dict[str, Any], Stepping]:
        """The options that open and clean the input, and the others."""
        rest = dict(given)
        own = {name: rest.pop(name) for name in given if hasattr(Stepping, name)}
        return rest, Stepping(**own)
