"""Arguments and options that several commands take."""

from typing import Annotated, Any

from typer import Argument, BadParameter, Option

SAM2_HELP = "The SAM2 model: tiny, small, base-plus, large, a hub name or a local folder."

# Text, because a Path would take a slash out of a URL.
Store = Annotated[str, Argument(metavar="STORE", help="The Zarr store. One that is only read may be a URL.")]
Regions = Annotated[list[str] | None, Option("--region", metavar="NAME", help="Only this region. May be repeated.")]
Region = Annotated[str, Option(metavar="NAME", help="The region.")]
Layer = Annotated[str, Option(metavar="NAME", help="The layer to write.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace what an earlier run made.")]
Json = Annotated[bool, Option("--json", help="Print one JSON document.")]
Seed = Annotated[int, Option(metavar="N", help="Seeds the random numbers.")]
Sam2 = Annotated[str, Option("--sam2", metavar="NAME|DIR", help=SAM2_HELP)]
Device = Annotated[
    str | None, Option(metavar="NAME", help="cpu, cuda, cuda:1, mps... By default a GPU when there is one.")
]


def numbers(text: str | None) -> Any:
    """One number, or a tuple of those between commas."""
    try:
        parsed = tuple(map(float, text.split(","))) if text else (None,)
    except ValueError:
        raise BadParameter(f"{text!r} is not a number, or two with a comma between them.") from None
    return parsed if len(parsed) > 1 else parsed[0]
