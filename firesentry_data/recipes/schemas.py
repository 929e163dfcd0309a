"""The JSON Schemas in `schemas/`. `make schemas` writes them, and a test holds them to the code."""

import json
import sys
from pathlib import Path
from typing import Any, Literal

from pydantic import ConfigDict, create_model

from firesentry_data.recipes.kinds import KINDS, step_model
from firesentry_data.recipes.reading import RecipeFile
from firesentry_data.spec import store
from firesentry_data.spec.benchmark import Benchmark, Experiment
from firesentry_data.spec.evaluation import Evaluation
from firesentry_data.spec.model import ModelCard
from firesentry_data.spec.prompts import Prompts
from firesentry_data.spec.qa import QaReport
from firesentry_data.spec.runs import RunReport
from firesentry_data.spec.sensors import SensorMapping

Schema = dict[str, Any]


def _holding(constants: dict[str, Any], **others: Schema) -> Schema:
    properties = {key: {"const": value} for key, value in constants.items()} | others
    return {"type": "object", "required": list(properties), "properties": properties}


def _store_schema(kind: str, group: str, contract: dict[str, store.Variable]) -> Schema:
    """The schema of a store's `.zmetadata`; `group` is a pattern for the path to its variables."""
    text = {"type": "string"}
    entries: Schema = {}
    for name, spec in contract.items():
        fixed = "|".join(other for other in contract if other != name and other.startswith(name))
        path = f"^{group}(?!(?:{fixed})/){name}[^/]+/" if name.endswith("_") else f"^{group}{name}/"
        fill = "NaN" if isinstance(spec.fill, float) else spec.fill
        entries[path + r"\.zarray$"] = _holding({"zarr_format": 2, "dtype": spec.dtype, "fill_value": fill})
        described = {"_ARRAY_DIMENSIONS": list(spec.dims), "long_name": spec.long_name, **spec.attrs}
        layer = {"meaning": {"enum": ["active", "affected"]}, "causal": {"type": "boolean"}}
        extra: Schema = layer if name == store.LAYER_PREFIX else {}
        entries[path + r"\.zattrs$"] = _holding(described, checksum=text, provenance=text, **extra)
    root = _holding({store.FORMAT_KEY: store.FORMAT_VERSION, store.KIND_KEY: kind})
    required = ", ".join(name for name, spec in contract.items() if spec.required)
    return {
        "title": f"The consolidated metadata (.zmetadata) of a firesentry-data {kind}",
        "description": f"These variables are always present: {required}.",
        **_holding(
            {"zarr_consolidated_format": 1}, metadata=_holding({}, **{".zattrs": root}) | {"patternProperties": entries}
        ),
    }


def _recipe_schema() -> Schema:
    kinds: dict[str, Any] = {name: (step_model(kind) | None, None) for name, kind in KINDS.items()}
    one_key = ConfigDict(extra="forbid", json_schema_extra={"minProperties": 1, "maxProperties": 1})
    step: Any = create_model("Step", __config__=one_key, **kinds)
    steps: Any = list[step | Literal[*KINDS]], RecipeFile.model_fields["steps"]  # type: ignore[valid-type]
    return create_model("Recipe", __base__=RecipeFile, __doc__=RecipeFile.__doc__, steps=steps).model_json_schema()


def schemas() -> dict[str, str]:
    """Each file's name and text."""
    made = {
        "store": _store_schema("dataset", "[^/]+/", store.REGION_VARIABLES),
        "forecast": _store_schema("forecast", "", store.FORECAST_VARIABLES),
        "prompts": Prompts.model_json_schema(),
        "sensor-mapping": SensorMapping.model_json_schema(),
        "recipe": _recipe_schema(),
        "run": RunReport.model_json_schema(mode="serialization"),
        "qa-report": QaReport.model_json_schema(),
        "evaluation": Evaluation.model_json_schema(),
        "model": ModelCard.model_json_schema(),
        "benchmark": Benchmark.model_json_schema(),
        "comparison": Experiment.model_json_schema(),
    }
    draft = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {f"{name}.schema.json": json.dumps(draft | schema, indent=2) + "\n" for name, schema in made.items()}


if __name__ == "__main__":
    for file, content in schemas().items():
        Path(sys.argv[1], file).write_text(content, "utf-8", newline="\n")
