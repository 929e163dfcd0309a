"""Checking a step's arguments before it does any work."""

import functools
import inspect
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, ParamSpec, TypeVar, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from firesentry_data.spec.documents import first_problem
from firesentry_data.spec.errors import InputError
from firesentry_data.store.locations import local

if TYPE_CHECKING:
    from firesentry_data.store.dataset import Region

P = ParamSpec("P")
R = TypeVar("R")

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Finite = Annotated[float, Field(allow_inf_nan=False)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]

ARGUMENTS_CONFIG = ConfigDict(extra="forbid", arbitrary_types_allowed=True, protected_namespaces=())


@functools.cache
def arguments_model(step: Callable[..., Any]) -> type[BaseModel]:
    """A model of a step's arguments, all but `progress`, made from its signature."""
    hints = get_type_hints(step, include_extras=True)
    fields: dict[str, Any] = {
        name: (hints[name], ... if parameter.default is parameter.empty else parameter.default)
        for name, parameter in inspect.signature(step).parameters.items()
        if name != "progress"
    }
    return create_model(step.__name__, __config__=ARGUMENTS_CONFIG, **fields)


def checked(step: Callable[P, R]) -> Callable[P, R]:
    """Hold the arguments to their annotations, raising InputError."""

    @functools.wraps(step)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        given = inspect.signature(step).bind(*args, **kwargs)
        try:
            valid = arguments_model(step)(**{k: v for k, v in given.arguments.items() if k != "progress"})
        except ValidationError as error:
            raise InputError(first_problem(error, arguments_model(step))) from None
        given.arguments.update({name: getattr(valid, name) for name in valid.model_fields_set})
        if (out := given.arguments.get("out")) is not None:
            local(out)
        return step(*given.args, **given.kwargs)

    return call


def parse_frames(frames: str | slice | None) -> slice:
    """Raises InputError."""
    if not isinstance(frames, str):
        return frames or slice(None)
    if not (match := re.fullmatch(r"\s*(-?\d+)?\s*:\s*(-?\d+)?\s*", frames)):
        raise InputError(f"--frames {frames!r} is not a range like 100:200, 100: or :200.")
    return slice(*(None if bound is None else int(bound) for bound in match.groups()))


def frame_span(frames: str | slice | None, region: "Region") -> range:
    """The frames that `--frames` names. Raises InputError."""
    span = range(region.frames)[parse_frames(frames)]
    if not span or span.step != 1:
        raise InputError(f"--frames must be an unbroken range within region {region.name}, which is 0:{region.frames}.")
    return span
