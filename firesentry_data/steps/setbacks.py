"""Going on with the other regions when one fails."""

from collections.abc import Iterator
from contextlib import contextmanager

from firesentry_data.spec.errors import FireSentryError


class Setbacks:
    def __init__(self) -> None:
        self._errors: dict[str, FireSentryError] = {}

    @contextmanager
    def region(self, name: str) -> Iterator[None]:
        """An error in the block is kept for `settle`."""
        try:
            yield
        except FireSentryError as error:
            self._errors.setdefault(name, error)

    def settle(self, regions: int) -> None:
        """Raise the first error, if there was one, with a message that covers all of so many regions."""
        if not self._errors:
            return
        first, others = next(iter(self._errors.values())), regions - len(self._errors)
        if others or len({*map(str, self._errors.values())}) > 1:
            lines = [f"Region {name} failed. {error}" for name, error in self._errors.items()]
            done = f"The other {f'{others} regions are' if others > 1 else 'region is'} done."
            first.args = ("\n".join([*lines, done] if others else lines),)
        raise first
