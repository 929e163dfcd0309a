"""Errors that a user can act on. Each message names the cause and, where there is one, the fix."""

from pathlib import Path


class FireSentryError(Exception):
    """The root of every error that this package raises on purpose."""


class InputError(FireSentryError):
    """A file, name or setting cannot be used."""


class OutputExistsError(FireSentryError):
    """The output holds other work, and overwriting was not asked for."""

    def __init__(self, output: str | Path) -> None:
        super().__init__(
            f"{output} already exists, made from other inputs or settings. "
            "Choose another name, or pass --overwrite to replace it."
        )


class StoreError(FireSentryError):
    """A store is missing, damaged, or of a kind that this version cannot read."""


class ModelError(FireSentryError):
    """A model cannot be found or loaded, or does not fit the data."""
