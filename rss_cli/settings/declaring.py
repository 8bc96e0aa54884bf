"""How an option is declared, and how a value is checked against that."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import Field, dataclass, field, fields
from datetime import date
from numbers import Integral, Real
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    Generic,
    Literal,
    TypeVar,
    dataclass_transform,
    get_args,
    get_origin,
)

from rss_cli.errors import UsageError

Names = tuple[str, ...]
Held = TypeVar("Held")
Taken = TypeVar("Taken")
if TYPE_CHECKING:

    class Converted(Generic[Held, Taken]):
        """Tells type checkers that an option takes one type and converts it to another."""

        def __get__(self, instance: object, owner: object) -> Held: ...
        def __set__(self, instance: object, value: Taken) -> None: ...
else:
    Converted = Annotated

Words = Converted[Names, str | Iterable[str]]
Text = Converted[str | None, str | int | date | None]


def declare(default: Any, metavar: str | None, help: str, panel: str, **more: Any) -> Any:
    """A number is limited by `least` or `above`, and by `most` or `below`. `words` are those that
    a list may hold beside auto and none. `step` is given where it is not the class's own."""
    return field(default=default, metadata=dict(metavar=metavar, help=help, panel=panel, **more))


# mypy would lose the `Converted` types of inherited fields if it knew that the class is frozen.
@dataclass_transform(kw_only_default=True)
def option_class(kind: type[Held]) -> type[Held]:
    return dataclass(frozen=True, kw_only=True)(kind)


@option_class
class Options:
    def __post_init__(self) -> None:
        for option in fields(self):
            if (value := getattr(self, option.name)) is not option.default:
                object.__setattr__(self, option.name, _checked(option, value))


def flag(name: str) -> str:
    """The command-line spelling of a setting."""
    return "--" + {"start": "from", "end": "to"}.get(name, name).replace("_", "-")


def held_type(option: Field[Any]) -> Any:
    """An option's type once it has a value: `Names`, str, int, float, bool or a Literal."""
    kind = get_args(option.type)[0] if get_origin(option.type) is Annotated else option.type
    return get_args(kind)[0] if type(None) in get_args(kind) else kind


def _checked(option: Field[Any], value: Any) -> Any:
    """`value` in the option's own type, if it is one that the option takes."""
    kind, name = held_type(option), flag(option.name)
    if value is None:
        return option.default
    several = isinstance(value, Iterable) and not isinstance(value, str)
    if kind == Names:
        names, known = tuple(map(str, value if several else [value])), option.metadata.get("words")
        if known and not (
            listed_words(names) <= set(known) or listed_words(names) in ({"none"}, {"auto"})
        ):
            raise UsageError(f"{name} takes auto, none, or any of {','.join(known)}.")
        return names
    if several:
        raise UsageError(f"{name} takes one value.")
    if get_origin(kind) is Literal:
        if str(value).lower() not in get_args(kind):
            raise UsageError(f"{name} is one of {', '.join(get_args(kind))}.")
        return str(value).lower()
    if kind is bool and value not in (True, False):
        raise UsageError(f"{name} is true or false, not {value!r}.")
    if kind in (int, float):
        _check_number(name, value, kind, option.metadata)
    return kind(value)


def _check_number(name: str, value: Any, kind: type, bounds: Mapping[str, Any]) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral if kind is int else Real):
        raise UsageError(f"{name} must be a {'whole ' * (kind is int)}number, not {value!r}.")
    least, most = bounds.get("least", -math.inf), bounds.get("most", math.inf)
    above, below = bounds.get("above", -math.inf), bounds.get("below", math.inf)
    if not (least <= value <= most and above < value < below):
        words = {"least": "at least", "above": "above", "most": "at most", "below": "below"}
        span = " and ".join(
            f"{word} {bounds[key]:,}" for key, word in words.items() if key in bounds
        )
        raise UsageError(f"{name} must be {span}, not {value}.")


def listed_words(values: Names) -> set[str]:
    """The words of some comma lists; auto if there are none."""
    return {word.strip().lower() for value in values for word in value.split(",")} or {"auto"}
