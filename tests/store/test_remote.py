"""Stores at URLs, on servers that these tests start on loopback."""

import os
import pickle
import shutil
import socket
import traceback
from pathlib import Path
from urllib.request import urlopen

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

import firesentry_data as fs
from firesentry_data.cli import app
from firesentry_data.forecast.evaluation.stored import find_forecasts
from firesentry_data.store import remote
from firesentry_data.store.dataset import open_store
from firesentry_data.store.forecasts import write_forecast
from firesentry_data.store.locations import Url, follow, locate
from firesentry_data.store.provenance import record
from tests.making import left_columns, snapshot, write_masks, write_release
from tests.store.serving import s3_server, web_server

REGION = "火 1"


@pytest.fixture(scope="module", autouse=True)
def _only_loopback():
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in {
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": "dummy",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "AWS_ENDPOINT_URL": "http://127.0.0.1:0",
            "no_proxy": "127.0.0.1",
        }.items():
            patch.setenv(name, value)
        yield patch


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    """One region of 40 frames, with the layers `release` and, from a review, `ok`."""
    folder = tmp_path_factory.mktemp("remote")
    store = folder / "my burn.zarr"
    release = write_release(folder / "release", {REGION: 8})
    fs.ingest(release, store, size=32, stabilize=False)
    team = {"annotators": ["annotator"], "reviewers": ["reviewer"], "approvals": 1}
    fs.review_push(store, layer="release", into="ok", every=20, as_is=True, files=folder / "tasks", **team)
    next(folder.glob("tasks/*/verdicts.txt")).write_text("rest: approve")
    fs.review_pull(store, files=folder / "tasks")
    return store


@pytest.fixture(scope="module")
def s3(local, _only_loopback):
    with s3_server() as (address, upload):
        _only_loopback.setenv("AWS_ENDPOINT_URL", address)
        yield upload(local, "burns", "public-read")


@pytest.fixture
def web(local, tmp_path, monkeypatch):
    monkeypatch.setattr(remote, "_PAUSES_S", (0, 0))
    shutil.copytree(local, tmp_path / "served" / local.name)
    with web_server(tmp_path / "served") as server:
        server.store, server.folder = f"{server.url}/{local.name}", tmp_path / "served" / local.name
        yield server


@pytest.fixture(params=["s3", "web", "web without listings"])
def url(request):
    if request.param == "s3":
        return request.getfixturevalue("s3")
    web = request.getfixturevalue("web")
    web.lists = request.param == "web"
    return web.store


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("s3://bucket/a.zarr/", "s3://bucket/a.zarr"),
        (Path("s3://bucket/a.zarr"), "s3://bucket/a.zarr"),
        ("s3://key:se/cr@et@bucket/a.zarr", "s3://bucket/a.zarr"),
        ("HTTPS://token@host:8443/a.zarr?sig=a/b@c", "https://host:8443/a.zarr"),
        ("http://host:80/a@b.zarr", "http://host:80/a@b.zarr"),
        ("hf://datasets/lab/burns@v1/a.zarr", "hf://datasets/lab/burns@v1/a.zarr"),
    ],
)
def test_a_url_prints_without_its_secrets(typed, shown):
    found = locate(typed)
    assert (str(found), str(found / "A"), (found / "A").parent) == (shown, f"{shown}/A", found)
    assert repr(found) == repr(Url(*shown.split("://")))


@given(st.text("ab:/\\. @?", max_size=8), st.sampled_from(["/", "./", "C:/", "C:\\", "../", "folder/"]))
def test_a_path_is_never_taken_for_a_url(rest, start):
    assert locate(start + rest) == Path(start + rest)


def test_a_forecast_finds_its_store_beside_it_or_at_a_url(tmp_path):
    assert str(follow(locate("s3://bucket/runs/f.zarr"), "../../burn.zarr")) == "s3://bucket/burn.zarr"
    assert follow(tmp_path, "s3://bucket/burn.zarr") == locate("s3://bucket/burn.zarr")
    assert locate((tmp_path / "a b").as_uri()) == tmp_path / "a b"


def test_results_equal_those_of_the_local_store(local, url, tmp_path):
    assert fs.info(url) == fs.info(local)
    assert fs.verify(url) == fs.verify(local)
    assert fs.review_status(url) == fs.review_status(local)
    report = fs.qa_report(url, pred="release", ref="ok")
    assert report == fs.qa_report(local, pred="release", ref="ok")
    assert report.regions[REGION].reviews["ok"].frames["accepted"] == 2
    for name, store in {"far": url, "near": local}.items():
        fs.export_masks(store, tmp_path / name, layer="release", format="png")
    assert list(snapshot(tmp_path / "far").values()) == list(snapshot(tmp_path / "near").values())


def test_windows_maps_and_a_publication_come_from_s3(local, s3, tmp_path):
    far, near = (fs.WindowDataset(store, layer="release") for store in (s3, local))
    assert len(far) == len(near) > 0
    for name, values in pickle.loads(pickle.dumps(far))[3].items():
        np.testing.assert_array_equal(values, near[3][name])
    for name, store in {"far": s3, "near": local}.items():
        fs.export(store, tmp_path / name, layer="release", pictures=False, stabilize=False)
        fs.publish(store, tmp_path / name / "published")
    for file in ("arrival_time.tif", "published/SHA256SUMS", "published/README.md"):
        assert (tmp_path / "far" / file).read_bytes() == (tmp_path / "near" / file).read_bytes()


def test_a_forecast_at_a_url_is_found_and_read_for_scoring(web, local):
    fire = np.tile(np.arange(32) < 9, (2, 32, 1))
    arrays = {"lead": np.array([5.0, 10.0]), "mask": fire}
    write_forecast(web.folder.with_name("f.zarr"), arrays, {"region": REGION, "at": 20}, record("test", {}))
    for url in (f"{web.url}/f.zarr", f"{web.url}/runs"):
        shutil.copytree(web.folder.with_name("f.zarr"), web.folder.with_name("runs") / "f.zarr", dirs_exist_ok=True)
        found = find_forecasts([locate(url)], open_store(local), [], None, None, 4)
        np.testing.assert_array_equal(found.read(found.windows[0]).mask, fire)
    web.token = "unknown"
    with pytest.raises(fs.RemoteError, match="denied"):
        find_forecasts([locate(url)], open_store(local), [], None, None, 4)


def test_the_viewer_shows_it(local, s3):
    def masks(store):
        with fs.view(store, browser=False) as viewer, urlopen(f"{viewer.url}api/store"):
            return urlopen(f"{viewer.url}api/mask?region=%E7%81%AB%201&frame=30&layer=release").read()

    assert masks(s3) == masks(local)


def test_the_command_line_reads_a_public_bucket_without_credentials(s3, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    assert "40 frames in all" in CliRunner().invoke(app, ["info", s3]).output


def test_a_missing_bucket_and_wrong_credentials_are_named(s3, monkeypatch):
    with pytest.raises(fs.RemoteError, match="there is no bucket 'absent'"):
        fs.info("s3://absent/burn.zarr")
    with pytest.raises(fs.StoreError, match="not a firesentry-data store"):
        fs.info("s3://burns/absent.zarr")
    monkeypatch.setattr("moto.settings.INITIAL_NO_AUTH_ACTION_COUNT", 0)
    with pytest.raises(fs.RemoteError, match=r"denied .*AWS_ACCESS_KEY_ID"):
        fs.verify(s3)


def test_an_endpoint_that_refuses_or_keeps_silent_is_named(monkeypatch):
    monkeypatch.setattr(remote, "_READ_S", 0.1)
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        monkeypatch.setenv("AWS_ENDPOINT_URL", address := f"http://127.0.0.1:{own.getsockname()[1]}")
        for _ in ("refusing", "silent"):
            for store in ("s3://burns/a.zarr", f"{address}/a.zarr"):
                with pytest.raises(fs.RemoteError, match="cannot be reached") as caught:
                    fs.info(store)
                assert "\n" not in str(caught.value)
            own.listen()


def test_a_failing_server_is_tried_again_and_never_taken_for_damage(web):
    failures = iter([True, True])
    web.fails = lambda path: path.endswith("ir/1.0.0.0") and next(failures, False)
    assert fs.verify(web.store).ok
    web.fails = lambda path: "/flags/" in path
    for step in (fs.verify, fs.info):
        with pytest.raises(fs.RemoteError, match="HTTP 503"):
            step(web.store)


def test_a_lost_chunk_is_still_damage(web):
    (web.folder / REGION / "mask_release/1.0.0").unlink()
    [problem] = fs.verify(web.store).problems
    assert "the chunk is missing" in problem
    with pytest.raises(fs.StoreError, match="missing or damaged"):
        open_store(web.store).region(REGION).layer("release")[8]


def test_a_token_is_sent_and_never_shown(web, tmp_path):
    web.token = "hunter2"
    signed = web.store.replace("://", "://me:hunter1@") + "?token=hunter2"
    shown = [fs.qa_report(signed, pred="release", ref="ok", out=tmp_path / "out"), fs.review_status(signed)]
    shown.append(fs.publish(signed, tmp_path / "out" / "published"))
    web.fails = lambda path: "/flags/" in path
    for store in (signed, signed + "3", signed.replace("my burn", "other"), signed.replace("http", "s3")):
        with pytest.raises(fs.FireSentryError) as caught:
            fs.verify(store)
        shown += traceback.format_exception(caught.value)
    assert "hunter" not in str(shown) + str(snapshot(tmp_path / "out"))


def test_chunks_are_fetched_ahead_and_once(web, local):
    pictures, web.delay_s = open_store(web.store).region(REGION)["ir"], 0.1
    expected = open_store(local).region(REGION)["ir"].read()
    np.testing.assert_array_equal([*pictures, *pictures], [*expected, *expected])
    assert len(web.requests) == 1 + pictures.chunk_count
    assert web.most_open > 1


def test_a_missing_package_is_named(monkeypatch):
    def missing(protocol):
        raise ImportError(protocol)

    monkeypatch.setattr("fsspec.get_filesystem_class", missing)
    with pytest.raises(fs.InputError, match="`cloud` extra"):
        fs.info("s3://never-asked/a.zarr")


def test_writing_to_a_url_is_refused_before_any_work(web, local, release, tmp_path, monkeypatch):
    masks = write_masks(tmp_path / "masks", {3: left_columns(48)})
    (here := tmp_path / "here").mkdir()
    monkeypatch.chdir(here)
    for words in [
        ["ingest", release, web.store],
        ["annotate", web.store, "--method", "threshold"],
        ["masks", "import", web.store, masks, "--region", REGION, "--layer", "new"],
        ["review", "push", web.store, "--layer", "release", "--into", "new", "--files", "tasks"],
        ["review", "pull", web.store, "--files", "tasks"],
        ["masks", "export", local, web.store, "--layer", "release", "--format", "png"],
        ["export", local, "--layer", "release", "--out", web.store],
        ["publish", local, "--out", web.store],
    ]:
        error = CliRunner().invoke(app, list(map(str, words))).exception
        assert isinstance(error, fs.InputError), words
        assert f"{web.store} is a URL" in str(error)
    assert (web.requests, list(here.iterdir())) == ([], [])
