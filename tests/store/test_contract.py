"""What other programs see in a store, and what `verify` finds."""

import json
from pathlib import Path

import jsonschema
import numpy as np
import pytest
import xarray as xr
from typer.testing import CliRunner

import firesentry_data as fs
from firesentry_data.cli import app
from tests.making import left_columns, snapshot, write_masks

SCHEMAS = Path(__file__).parents[2] / "schemas"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("consolidated", [None, False])
def test_plain_xarray_reads_it_without_warnings(store, tmp_path, consolidated):
    fs.import_masks(store, write_masks(tmp_path / "m", {3: left_columns(48)}), region="A", layer="drawn")
    tree = xr.open_datatree(store, engine="zarr", consolidated=consolidated)
    region = xr.open_zarr(store, group="A", consolidated=consolidated).load()
    assert tree.attrs["firesentry_format_version"] == 1
    assert set(tree.children) == {"A", "B"}
    assert set(region.coords) == {"elapsed", "clip_index", "run_index"}
    assert region.ir.dims == ("time", "y", "x", "band")
    assert (region.ir.dtype, region.in_view.dtype, region.heat.dtype.kind) == (np.uint8, bool, "f")
    assert region.ir.min() == 0
    assert region.mask_drawn.notnull().any(("y", "x")).values.nonzero()[0].tolist() == [3]
    assert region.mask_drawn[3, 0].values.tolist() == [1] * 16 + [0] * 16
    assert region.mask_release.attrs["meaning"] == "active"
    for variable in region.variables.values():
        assert variable.attrs["long_name"]
        assert json.loads(variable.attrs["provenance"])[0]["step"]


def test_it_matches_its_schema(shared_burn):
    schema = json.loads((SCHEMAS / "store.schema.json").read_text())
    consolidated = json.loads((shared_burn / ".zmetadata").read_text())
    jsonschema.validate(consolidated, schema)
    consolidated["metadata"]["A/mask_truth/.zarray"]["fill_value"] = 0
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(consolidated, schema)


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("harm", "word"),
    [(Path.unlink, "missing"), (flip_a_byte, "damaged"), (lambda path: path.write_text(""), "damaged")],
)
def test_a_lost_chunk_is_found_and_never_read_as_no_fire(store, harm, word):
    assert fs.verify(store).ok
    harm(store / "A/mask_release/1.0.0")
    [problem] = fs.verify(store).problems
    assert f"1.0.0: the chunk is {word} (positions 8:16)" in problem
    with pytest.raises(fs.StoreError, match="missing or damaged"):
        fs.qa_report(store, pred="release", ref="release")


def test_verify_finds_a_variable_of_the_wrong_length(store):
    consolidated = json.loads((store / ".zmetadata").read_text())
    consolidated["metadata"]["A/heat/.zarray"]["shape"][0] -= 1
    del consolidated["metadata"]["B/flags/.zarray"]
    (store / ".zmetadata").write_text(json.dumps(consolidated))
    differs, wrong_length, missing = fs.verify(store).problems
    assert "heat/.zarray: the file differs" in differs
    assert "has 19 along time" in wrong_length
    assert "flags: the variable is missing" in missing


@pytest.mark.parametrize("file", ["A/ir/.zarray", "B/mask_release/.zattrs", "A/.zattrs", ".zgroup"])
def test_verify_finds_damage_to_the_files_that_plain_readers_use(store, file):
    for content, word in [(b"{}", "differs"), (b"{", "damaged"), (None, "missing")]:
        (store / file).write_bytes(content) if content else (store / file).unlink()
        [problem] = fs.verify(store).problems
        assert problem.startswith(f"{store / file}: the file")
        assert word in problem


def lose_a_chunk(store):
    (store / "A/flags/0").unlink()


def lose_an_entry(key, field):
    def harm(store):
        consolidated = json.loads((store / ".zmetadata").read_text())
        del consolidated["metadata"][key][field]
        (store / ".zmetadata").write_text(json.dumps(consolidated))

    return harm


@pytest.mark.parametrize(
    "harm", [lose_a_chunk, lose_an_entry("A/ir/.zarray", "shape"), lose_an_entry("A/.zattrs", "palette")]
)
def test_info_names_a_damaged_region_and_shows_the_others(store, harm):
    harm(store)
    summary = fs.info(store)
    assert (list(summary.regions), list(summary.damaged), summary.frames) == (["B"], ["A"], 10)
    result = CliRunner().invoke(app, ["info", str(store)])
    assert result.exit_code == 1
    assert "Region A cannot be read" in result.output
    assert not fs.verify(store).ok


def test_damage_outlives_a_change_elsewhere_in_the_layer_and_is_mended_by_remaking_it(store, tmp_path):
    first = write_masks(tmp_path / "first", {3: left_columns(48)})
    both = write_masks(tmp_path / "both", {3: left_columns(48), 12: left_columns(24)})
    fs.import_masks(store, first, region="A", layer="drawn")
    flip_a_byte(store / "A/mask_drawn/0.0.0")
    fs.import_masks(store, write_masks(tmp_path / "second", {12: left_columns(24)}), region="A", layer="drawn")
    assert len(fs.verify(store).problems) == 1
    fs.import_masks(store, both, region="A", layer="drawn", overwrite=True)
    assert fs.verify(store).ok


def test_a_newer_format_is_refused(store):
    text = (store / ".zmetadata").read_text()
    (store / ".zmetadata").write_text(text.replace('"firesentry_format_version": 1', '"firesentry_format_version": 2'))
    with pytest.raises(fs.StoreError, match="Upgrade"):
        fs.info(store)


def test_someone_elses_folder_is_never_written_to(release, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    before = snapshot(tmp_path)
    with pytest.raises(fs.StoreError, match="not a firesentry-data store"):
        fs.ingest(release, tmp_path, overwrite=True)
    assert snapshot(tmp_path) == before
