"""Reading a JSON or YAML file into a model, with errors that name the file and the field."""

import re
from collections.abc import Callable, Iterable, Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from firesentry_data.spec.errors import InputError

MAX_DOCUMENT_BYTES = 64 * 2**20


class Document(BaseModel):
    """A frozen model that refuses unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)


M = TypeVar("M", bound=BaseModel)


class _TextLoader(yaml.SafeLoader):
    """Leaves it to the model to make numbers and truth values. YAML's own rules read `10:20` as 620, `010` as 8."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, seen = super().compose_mapping_node(anchor), set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise ValueError(f"line {key.start_mark.line + 1} gives {key.value!r} a second time.")
            seen.add(str(key.value))
        return node


def parse_yaml(content: bytes) -> Any:
    """Every value is text or None. Raises ValueError, also for a key that is given twice."""
    try:
        return yaml.load(content, _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        tabs = " Indent with spaces, not tabs." * ("'\\t'" in str(error.problem))
        raise ValueError(f"line {line}: {error.problem}.{tabs}") from None
    except (LookupError, AttributeError):
        raise ValueError("a value does not fit its !!tag.") from None


def require_file(path: Path) -> None:
    """Raise InputError unless `path` is a file with something in it."""
    if path.is_dir():
        raise InputError(f"{path} is a folder, not a file.")
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if not path.stat().st_size:
        raise InputError(f"{path} is empty.")


def read_document(path: Path, model: type[M], kind: str, parse: Callable[[bytes], Any]) -> M:
    """Parse and validate a file; `kind` is what the error says it should have been, such as "a prompts file"."""
    require_file(path)
    if path.stat().st_size > MAX_DOCUMENT_BYTES:
        raise InputError(f"{path} is not {kind}: it is larger than {MAX_DOCUMENT_BYTES >> 20} MiB.")
    try:
        return model.model_validate(parse(path.read_bytes()))
    except ValidationError as error:
        raise InputError(f"{path} is not {kind}: {first_problem(error, model)}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not {kind}: it is not UTF-8 text.") from None
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        raise InputError(f"{path} is not {kind}: {' '.join(str(error).split())}") from None


def leaves(annotation: Any) -> Iterator[Any]:
    """An annotation and every type inside it."""
    yield annotation
    for inner in get_args(annotation):
        yield from leaves(inner)


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest of the `known` words, or all of them when none is near."""
    spellings = {each.casefold(): each for each in known}
    plain = re.sub(r"[\s-]+", "_", word.casefold())
    within = [each for each in spellings if {*plain.split("_")} <= {*each.split("_")}]
    near = get_close_matches(plain, within, 1, 0) or get_close_matches(plain, spellings, 1)
    return f"Did you mean {spellings[near[0]]!r}?" if near else f"Choose from: {', '.join(spellings.values())}."


def _keys_at(model: type[BaseModel], place: Iterable[int | str]) -> list[str]:
    for part in place:
        if field := model.model_fields.get(str(part)):
            inner = (each for each in leaves(field.annotation) if hasattr(each, "model_fields"))
            model = next(inner, model)
    return list(model.model_fields)


def first_problem(error: ValidationError, model: type[BaseModel] | None = None) -> str:
    """One line on the most telling problem. A misspelt key comes before the missing key that it causes.

    Given the `model` that was validated, it suggests a key in place of an unknown one.
    """
    problem = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    # Within a union, pydantic adds the branch that it tried, such as "constrained-float" or "tuple[float, float]".
    parts = [part for part in problem["loc"] if not re.match(r"constrained-|[\w-]+\[", str(part))]
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in parts).lstrip(".")
    plainer = {"extra_forbidden": "unknown key", "model_type": "expected keys and values"}
    message = plainer.get(problem["type"], problem["msg"].removeprefix("Value error, "))
    line = f"{place}: {message.rstrip('.')}." if place else f"{message.rstrip('.')}."
    if model and problem["type"] == "extra_forbidden":
        *within, key = problem["loc"]
        return f"{line} {suggestion(str(key), _keys_at(model, within))}"
    return line
