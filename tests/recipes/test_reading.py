import shutil

import pytest

import firesentry_data as fs
from firesentry_data.recipes.reading import read_recipe
from tests.recipes.writing import THRESHOLD, ingest, jobs, write_recipe


@pytest.mark.parametrize(
    ("last_step", "cause"),
    [
        ("- qa_report: {pred: a, reff: b}", r"step 2 \(qa_report\): reff: unknown key. Did you mean 'ref'\?"),
        ("- ingest: {source: s, Clip-Minutes: 3}", "Did you mean 'clip_minutes'"),
        ("- annotate: {prompts: {prompts: [{region: A, frame: 0, pionts: []}]}}", "Did you mean 'points'"),
        ("- anotate: {}", "no step 'anotate'. Did you mean 'annotate'"),
        ("- firediff train:", "Did you mean 'train_firediff'"),
        ("- zzz:", "Choose from: ingest, "),
        ("stor: s.zarr", "Did you mean 'store'"),
        ("- annotate:\n  method: threshold", "indented further"),
        ("- annotate:\n\tmethod: threshold", "line 4: .* not tabs"),
        ("- annotate: {layer: a, layer: b}", "line 3 gives 'layer' a second time"),
        ("- train_firediff: {minutes: -1}", "minutes: .*greater than 0"),
        ("- annotate: {prompts: clicks.json}", "prompts: .*clicks.json does not exist"),
        ("- predict_firediff", "model: .*model does not exist, and no earlier step makes it"),
        ("- annotate\n- export: {layer: sam}", "no layer 'sam'.* Did you mean 'sam2'"),
        ("- annotate: {store: other.zarr}", "no store at"),
        ("- export: {out: spread}", r"use \$region in `out:`"),
        ("- train_firediff: {out: models/$region}", r"cannot use \$region"),
        ("- train_firediff\n- train_firediff: {seed: 1}", r"step 2 \(train_firediff\) also writes"),
        ("- ingest: {source: '%s', regions: Z}", "no region 'Z'"),
        ("- annotate: {regions: [A, Bb]}", r"step 2 \(annotate\): the store has no region 'Bb'"),
        ("- train_firediff: {hold_out: Z}", "no region 'Z'"),
        ("- ingest: {source: s, timezone: Europe/Lisboa}", r"step 2 \(ingest\): The time zone"),
        ("- ingest: {source: s, start: noon}", "not an ISO 8601 time"),
        ("- ingest: {source: s, regions: a/b}", "cannot name a region"),
        ("- ingest: {source: s, heading: 90}", "all of --center"),
        ("- annotate: {frames: 10-20}", "not a range"),
        ("- annotate: {layer: a/b}", "cannot name a layer"),
        ("- annotate: {method: threshold, prompt_layer: release}", "takes no prompts"),
        ("- annotate: {prompts: {prompts: [{region: A, frame: 0, mask: m.png}]}}", "belongs in a prompts file"),
        ("- benchmark: {models: predrn}", "no model 'predrn'"),
        ("- train_firediff: {device: gpu}", "device 'gpu' is not available"),
    ],
)
def test_a_fault_anywhere_stops_it_before_any_work(release, tmp_path, last_step, cause):
    text = f"steps:\n- ingest: {{source: '{release}'}}\n{last_step.replace('%s', str(release))}\n"
    (tmp_path / "r.yaml").write_text(text)
    with pytest.raises(fs.InputError, match=cause):
        fs.run_recipe(tmp_path / "r.yaml")
    assert [path.name for path in tmp_path.iterdir()] == ["r.yaml"]


def test_values_mean_what_they_say_and_not_what_yaml_makes_of_them(tmp_path):
    (tmp_path / "r.yaml").write_text(
        "steps:\n- ingest: {source: 2025-03-01, regions: [no, 010], timezone: +10:00, size: 64, stabilize: No}\n"
        "- annotate: {frames: 10:20}\n"
    )
    first, second = (step.arguments() for step in read_recipe(tmp_path / "r.yaml").steps)
    assert first["source"] == str(tmp_path / "2025-03-01")
    assert (first["regions"], first["timezone"], first["size"], first["stabilize"]) == (
        ["no", "010"],
        "+10:00",
        64,
        False,
    )
    assert second["frames"] == "10:20"


def test_paths_start_from_the_recipe_and_names_are_left_alone(tmp_path):
    (tmp_path / "manual").mkdir()
    steps = read_recipe(
        write_recipe(
            tmp_path,
            ingest("$out/card", vegetation=["cover=maps/all.tif:5"], sensors="/logs/a.csv"),
            {"qa_report": {"pred": "manual", "ref": "./manual"}},
            {"benchmark": {"models": ["sfire", "own.py:Net", "package.nets:Net"]}},
        )
    ).steps
    reading, scoring, comparing = (step.arguments() for step in steps)
    assert reading["source"] == f"{tmp_path}/burn/card"
    assert (reading["vegetation"], reading["sensors"]) == ([f"cover={tmp_path}/maps/all.tif:5"], "/logs/a.csv")
    assert (scoring["pred"], scoring["ref"], steps[1].layers) == ("manual", f"{tmp_path}/manual", ["manual"])
    assert comparing["models"] == ["sfire", f"{tmp_path}/own.py:Net", "package.nets:Net"]
    assert comparing["sam2"] == "facebook/sam2.1-hiera-tiny"


def test_the_saved_copy_runs_where_it_lies_even_after_a_move(release, tmp_path):
    project = tmp_path / "火 场"
    shutil.copytree(release, project / "cards")
    report = fs.run_recipe(write_recipe(project, ingest("cards"), THRESHOLD), jobs=1)
    assert report.out == project / "burn"
    project.rename(tmp_path / "moved")
    again = fs.run_recipe(tmp_path / "moved/burn/burn.run/burn.yaml")
    assert again.out == tmp_path / "moved/burn"
    assert jobs(again, "up to date") == jobs(report, "done") == ["ingest A", "ingest B", "annotate A", "annotate B"]
    assert all(job.seconds is None for job in again.jobs)
