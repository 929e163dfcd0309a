"""Results on standard output."""

import typer


def show(result: object, as_json: bool = False) -> None:
    """Print what a step returned."""
    from pydantic import BaseModel

    from firesentry_data.reports.tables import describe

    typer.echo(result.model_dump_json(indent=2) if as_json and isinstance(result, BaseModel) else describe(result))
