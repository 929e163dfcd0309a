"""From what `--vegetation` says to values on the grid."""

from collections.abc import Sequence

import numpy as np
from pyproj import Transformer

from firesentry_data.align.vegetation import rasters, stands
from firesentry_data.align.vegetation.layers import Layer
from firesentry_data.geometry.grid import Shape
from firesentry_data.spec.documents import require_file
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.paths import split_reference


def read_layers(arguments: Sequence[str]) -> list[Layer]:
    """Raises InputError."""
    layers: dict[str, Layer] = {}
    for name, path, part in map(split_reference, arguments):
        require_file(path)
        read = stands.read_stands if path.suffix.lower() in stands.SUFFIXES else rasters.read_raster
        for layer in read(path, name, part):
            if (other := layers.setdefault(layer.name, layer)) is not layer:
                raise InputError(
                    f"{other.origin} and {layer.origin} would both be the layer {layer.name!r}. "
                    "Name or choose them with --vegetation NAME=FILE:BAND_OR_FIELD."
                )
    return list(layers.values())


def on_grid(layer: Layer, crs: str, to_map: np.ndarray, shape: Shape) -> np.ndarray:
    """float32 (y, x), NaN outside the map and above the horizon."""
    y, x = np.indices(shape).reshape(2, -1)
    east, north, depth = to_map @ [x, y, np.ones_like(x)]
    ground = depth * (to_map[2] @ [shape[1] / 2, shape[0] - 1, 1]) > 0
    to_layer = Transformer.from_crs(crs, layer.crs, always_xy=True)
    places = np.column_stack(to_layer.transform(east[ground] / depth[ground], north[ground] / depth[ground]))
    values, placed = np.full(len(x), np.nan, np.float32), np.isfinite(places).all(1)
    if placed.any():
        values[np.flatnonzero(ground)[placed]] = layer.sample(places[placed])
    return values.reshape(shape)
