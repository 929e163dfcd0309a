"""`firesentry-data export`"""

import logging

import numpy as np
from pyproj import CRS
from pyproj.exceptions import ProjError

from firesentry_data.spec.errors import InputError
from firesentry_data.spec.export import SUMMARY, SpreadExport
from firesentry_data.spec.options import PathLike, Progress, no_progress
from firesentry_data.spec.store import EM_PREFIX
from firesentry_data.spread.ground import Ground, reproject
from firesentry_data.steps.arguments import Positive, checked
from firesentry_data.steps.exporting import sources
from firesentry_data.steps.exporting.folder import finished_export, staging
from firesentry_data.steps.exporting.sources import Source
from firesentry_data.store import outputs, provenance
from firesentry_data.store.chunks import digest
from firesentry_data.store.dataset import Region
from firesentry_data.store.locations import local

log = logging.getLogger(__name__)

_READ = ("ir", "time", "clock_known", "flags", "run_index")


@checked
def export(
    store: PathLike,
    out: PathLike,
    *,
    region: str | None = None,
    layer: str | None = None,
    forecast: PathLike | None = None,
    frames: str | slice | None = None,
    every: Positive | None = None,
    crs: str | int | None = None,
    pixel_size: Positive | tuple[Positive, Positive] | None = None,
    max_gap: Positive | None = None,
    keep_flagged: bool = False,
    stabilize: bool = True,
    pictures: bool = True,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> SpreadExport:
    """Write how a fire spread into the folder `out`: rasters, perimeters, a table, a map, a plot and a video.

    Args:
        store: A dataset, or a forecast.
        region, layer: By default the only region, and its layer `sam2` or its only one.
        forecast: Exported in place of a layer. Needed only when `store` has moved since the forecast was made.
        every: Seconds between perimeters. By default a round number that gives about 60 at most.
        crs: Of the rasters, the GeoPackage and the map. By default the region's. Rates stay in m/s.
        pixel_size: The metres that a pixel of the grid spans, for a region with no place: one number, or x and y.
        max_gap: The most seconds between masks across which the front is still timed. By default 5 usual steps, and
            at least 10 s. A break in the recording is never crossed.
        stabilize: Whether to take the camera's drift out of a region that was ingested without stabilisation.
        pictures: Whether to make the map, the plot and the video.

    Raises:
        InputError, OutputExistsError, StoreError
    """
    source = sources.find(store, forecast, region, layer, frames, keep_flagged)
    ground, folder = _ground(source.region, pixel_size), local(out)
    target = ground.crs if crs is None else _chosen_crs(crs, ground, source.region)
    steady = stabilize and not source.region.attrs["stabilized"]
    settings = [every, target and target.to_string(), ground.unit, ground.to_map.tolist(), max_gap, steady, pictures]
    job = provenance.fingerprint([_identity(source), settings])
    if folder.is_file():
        raise InputError(f"--out {folder} is a file. Name a folder for the export.")
    with outputs.claim(folder / SUMMARY):
        if not overwrite and (result := finished_export(folder, job)):
            log.info("%s is already exported", folder)
            return result

        # SciPy and GDAL take a second to import, which a finished export does not wait for.
        from firesentry_data.spread.rasters import Sheet
        from firesentry_data.steps.exporting import drift, files, measuring, summary

        source = drift.steadied(source, progress) if steady else source
        history, sheet = measuring.history_of(source, ground, max_gap, progress), Sheet.of(ground, target)
        with staging(folder, overwrite) as staged:
            files.write_rasters(staged, source, history, sheet)
            files.write_features(staged, source, history, sheet, every)
            files.write_table(staged, source, history)
            if pictures:
                from firesentry_data.steps.exporting.pictures import draw

                draw(staged, source, history, sheet, progress)
            result = summary.summarize(source, history, sheet, staged, folder, job)
            (staged / SUMMARY).write_text(result.model_dump_json(indent=2), "utf-8")
    return result


def _ground(region: Region, pixel_size: float | tuple[float, float] | None) -> Ground:
    if pixel_size and "crs" in region.attrs:
        raise InputError(
            f"Region {region.name} is georeferenced, which gives its pixels' size. Leave out --pixel-size."
        )
    return Ground.of(region, (pixel_size,) * 2 if isinstance(pixel_size, float) else pixel_size)


def _chosen_crs(name: str | int, ground: Ground, region: Region) -> CRS:
    if ground.crs is None:
        raise InputError(f"Region {region.name} is not georeferenced, so it has no --crs. `ingest --gcps` places it.")
    try:
        crs = CRS(name).to_2d()
        if (crs.is_projected or crs.is_geographic) and np.isfinite(
            reproject(ground.centre[None], ground.crs, crs)
        ).all():
            return crs
    except ProjError:
        pass
    raise InputError(f"--crs {name} is not a system that can map region {region.name}. Name one like EPSG:4326.")


def _identity(source: Source) -> object:
    """All that an export reads."""
    region = source.region
    read = [name for name in sorted(region.arrays) if name.startswith(EM_PREFIX) or name in _READ]
    arrays = [source.masks, *(region[name] for name in read), *([source.forecast["mask"]] if source.forecast else [])]
    looks = digest(source.frames.tobytes() + source.elapsed_s.tobytes())
    return [source.title, source.meaning, region.attrs.get("crs"), looks, [each.checksum for each in arrays]]
