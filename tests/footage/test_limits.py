"""Inputs that are too large, too deep or endless."""

import struct
import zlib

import cv2
import numpy as np
import pytest

import firesentry_data as fs
from firesentry_data.footage import card, names
from firesentry_data.footage.flight import Reading
from firesentry_data.footage.stills import read_picture
from firesentry_data.spec import limits
from tests.making import numbered_video


def claiming(suffix, side):
    """A picture of 23×23 whose header says otherwise."""
    content = cv2.imencode(suffix, np.zeros((23, 23), np.float64 if suffix == ".tif" else np.uint8))[1].tobytes()
    layout = {".png": ">I", ".jpg": ">H", ".bmp": "<I", ".tif": "<I"}[suffix]
    old, new = (struct.pack(layout, each) for each in (23, side))
    content = content.replace(old, new) if suffix == ".tif" else content.replace(2 * old, 2 * new, 1)
    return content[:29] + zlib.crc32(content[12:29]).to_bytes(4) + content[33:] if suffix == ".png" else content


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".bmp", ".tif"])
def test_a_picture_is_measured_before_it_is_unpacked(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    path.write_bytes(claiming(suffix, 23))
    assert read_picture(path).shape[:2] == (23, 23)
    for side in (9000, 30_000):
        path.write_bytes(claiming(suffix, side))
        with pytest.raises(limits.LimitError, match="8192×8192"):
            read_picture(path)


def test_a_video_past_the_limit_is_refused_not_taken_for_damaged(tmp_path, monkeypatch):
    numbered_video(tmp_path / "card/a.mp4", 2)
    monkeypatch.setattr(limits, "MAX_FRAME_SIDE", 95)
    with pytest.raises(fs.InputError, match=r"a\.mp4 is 96×48"):
        fs.ingest(tmp_path / "card", tmp_path / "s.zarr")


def test_links_are_followed_but_never_in_circles_or_upward(tmp_path):
    for name in ("card/a/1.mp4", "elsewhere/2.mp4", "neighbour/3.mp4"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    for link, target in {"a/up": "..", "b": "../elsewhere", "c": "a", "d": "d", "e": ".."}.items():
        (tmp_path / "card" / link).symlink_to(target)
    assert [path.name for path in names.below(tmp_path / "card")] == ["1.mp4", "2.mp4"]


def test_deep_footage_is_found_or_refused_but_never_missed(tmp_path):
    deepest = tmp_path.joinpath(*"d" * limits.MAX_FOLDER_DEPTH)
    deepest.mkdir(parents=True)
    (deepest / "a.mp4").touch()
    assert list(names.below(tmp_path)) == [deepest / "a.mp4"]
    (deepest / "d").mkdir()
    with pytest.raises(fs.InputError, match="levels deep"):
        list(names.below(tmp_path))


@pytest.mark.parametrize("files", [["1", "2", "3", "4"], ["a/1", "a/2", "3"]])
def test_too_many_files(tmp_path, monkeypatch, files):
    monkeypatch.setattr(names, "MAX_FOLDER_ENTRIES", 3)
    for name in files:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    with pytest.raises(fs.InputError, match="more than 3 files"):
        list(names.below(tmp_path))


def test_two_days_shots_of_one_number_keep_their_own_twins(tmp_path):
    for day in (20, 21):
        for lens, second in (("T", 10), ("W", 11)):
            numbered_video(tmp_path / f"DJI_202405{day}1000{second}_0001_{lens}.MP4", 2)
    [footage] = card.find(tmp_path, [], Reading(1), ())
    assert [flight.frames.takes[0].visible.name[10:12] for flight in footage.flights] == ["20", "21"]
