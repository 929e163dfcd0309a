"""Commands that examine a store."""

from typer import Exit

import firesentry_data as api
from firesentry_data.cli.printing import show
from firesentry_data.cli.progress import reporting
from firesentry_data.cli.shared import Json, Store


def info(store: Store, as_json: Json = False) -> None:
    """Show a store's regions and layers."""
    show(api.info(store), as_json)


def verify(store: Store, as_json: Json = False) -> None:
    """Check a store or a forecast for damage.

    Exits with 1 when a chunk is missing or changed, or a variable breaks the contract.
    """
    with reporting() as progress:
        result = api.verify(store, progress=progress)
    show(result, as_json)
    raise Exit(0 if result.ok else 1)
