"""Recipes for tests, and what became of them."""

import yaml

from firesentry_data.store.dataset import open_store

THRESHOLD = {"annotate": {"method": "threshold"}}


def ingest(source, **options):
    return {"ingest": {"source": str(source), "size": 32, "stabilize": False, **options}}


def write_recipe(folder, *steps, name="burn", **top):
    path = folder / f"{name}.yaml"
    path.write_text(yaml.safe_dump(top | {"steps": list(steps)}, sort_keys=False), "utf-8")
    return path


def jobs(report, *statuses):
    """Such as "annotate A", for each job with one of the statuses."""
    return [f"{job.name} {job.subject}" for job in report.jobs if job.status in statuses]


def checksums(store):
    regions = open_store(store).regions
    return {f"{name}/{key}": array.checksum for name in regions for key, array in regions[name].arrays.items()}
