"""Writes commands.md and functions.md from the code. `make reference` runs it, and a test holds the pages to it."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

import typer
from typer.core import TyperArgument

import firesentry_data as api
from firesentry_data.cli import app
from firesentry_data.spec.documents import leaves

_COMMANDS = """# Commands

Results go to standard output, and progress to standard error. A mistake gives a line or two and exit code 1, or 2 for a
command that cannot be parsed. Nothing is replaced without `--overwrite`, and the same command again skips what is
finished. Frames count from 0, and `A:B` is a Python slice. `--help` shows the same as this page.
"""
_FUNCTIONS = """# Functions

The signatures and docstrings of `firesentry_data`. [Python](python.md) says what they have in common. The slow ones
also take `progress`.
"""


def commands(group: Any, words: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, (*words, name))
        else:
            yield (*words, name), command


def _cell(text: str) -> str:
    return text.replace("|", r"\|")


def _row(parameter: Any, annotation: Any) -> str:
    choices = "|".join(word for each in leaves(annotation) if get_origin(each) is Literal for word in get_args(each))
    if isinstance(parameter, TyperArgument):
        name, default = parameter.metavar or parameter.name.upper(), parameter.default
    elif bool in leaves(annotation):
        name, default = " / ".join(parameter.opts + parameter.secondary_opts), None
    else:
        name, default = f"{parameter.opts[0]} {choices or parameter.metavar or 'VALUE'}", parameter.default
    usual = "required" if parameter.required else "" if default is None else f"`{default}`"
    return f"| `{_cell(name)}` | {usual} | {_cell(parameter.help or '').replace('*', '&#42;')} |"


def _command(words: tuple[str, ...], command: Any) -> str:
    text, _, examples = inspect.cleandoc(command.help).partition("\b\n")
    hints = get_type_hints(inspect.unwrap(command.callback))
    rows = [_row(each, hints[each.name]) for each in command.params]
    table = "\n".join(["| Argument | Default | Meaning |", "|---|---|---|", *rows])
    return "\n\n".join(
        filter(None, [f"## {' '.join(words)}", text.strip(), examples and f"```sh\n{examples}\n```", table])
    )


def _function(name: str, function: Any) -> str:
    signature = inspect.signature(function)
    parameters = [
        each.replace(annotation=each.empty) for each in signature.parameters.values() if each.name != "progress"
    ]
    returned = re.sub(r"[\w.]+\.", "", inspect.formatannotation(signature.return_annotation))
    line = f"{name}{inspect.Signature(parameters)} -> {returned}"
    wrapped = re.sub(r"(.{1,112})(, |$)", r"\1\2\n    ", line).replace(" \n", "\n").strip()
    return f"## {name}\n\n```text\n{wrapped}\n\n{inspect.getdoc(function)}\n```"


def pages() -> dict[str, str]:
    """Each file's name and text."""
    named = {name: getattr(api, name) for name in api.__all__}
    functions = [_function(name, each) for name, each in named.items() if inspect.isfunction(each)]
    listed = [_command(*each) for each in commands(typer.main.get_command(app))]
    return {
        "commands.md": "\n".join([_COMMANDS, "\n\n".join(listed), ""]),
        "functions.md": "\n".join([_FUNCTIONS, "\n\n".join(functions), ""]),
    }


if __name__ == "__main__":
    for file, content in pages().items():
        Path(__file__).with_name(file).write_text(content, "utf-8", newline="\n")
