"""Exports that are too large, too deep or made to mislead."""

import json
import stat
import struct
import zlib
from zipfile import ZIP_BZIP2, ZipInfo

import pytest

import firesentry_data as fs
from firesentry_data.footage.masks import read_mask
from firesentry_data.review import events
from firesentry_data.review.formats import bundles, coco, export, streams
from firesentry_data.store.ledger import appending
from tests.making import snapshot
from tests.review.damaging import EXPORTS, MASKS, SEGMENTATION, VIDEO, encoded, masks_in, zipped
from tests.review.scenes import EMPTY, RING, push, written

XML = EXPORTS["masks"]["annotations.xml"]
RIGHT = {name: mask.tobytes() for name, mask in MASKS.items()}
LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
BOX = '<box label="fire" xtl="0" ytl="0" xbr="9" ybr="9"/>'


def image(side, shapes="", name="1.png"):
    return f'<annotations><image name="{name}" width="{side}" height="{side}">{shapes}</image></annotations>'


def png_that_claims(side):
    content = encoded(EMPTY)
    header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    return content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]


REFUSED = [
    ("a.xml", f'<!DOCTYPE a [<!ENTITY e0 "ha">{LAUGHS}]><annotations>&e12;</annotations>', "has a DOCTYPE"),
    ("a.xml", "<annotations>" + "<a>" * 100_000, "nested more than 32 deep"),
    ("a.json", '{"info":' + "[" * 200_000, "nested too deeply"),
    ("a.xml", image(8193), "8193×8193 pixels. The limit"),
    ("a.xml", image(8192, BOX * 257), "257 shapes; the limit at its size is 256"),
    ("a.xml", image(9, name="9" * 5000), "is no file's name"),
    ("a.xml", VIDEO.replace(">5<", ">1000000<"), "more than 1,000,000 frames"),
    ("a.xml", VIDEO.replace(">0<", ">-1000000000<"), "starts before frame 0"),
    ("a.zip", zipped({"inner.zip": zipped({"annotations.xml": XML})}), "holds the archive inner.zip"),
    ("a.zip", zipped({"annotations.xml": XML}, ZIP_BZIP2), "unusual compression"),
    ("a.zip", zipped(SEGMENTATION | {"SegmentationClass/ir_000001.png": png_that_claims(9000)}), "9000×9000 pixels"),
    ("a.zip", zipped(SEGMENTATION | {"labelmap.txt": "# no labels"}), "labelmap.txt must have"),
    ("a.zip", zipped(SEGMENTATION | {"labelmap.txt": "fire:0,0,0::"}), "colour of another label, or of the background"),
]


@pytest.mark.parametrize(("name", "content", "cause"), REFUSED, ids=[cause for *_, cause in REFUSED])
def test_refusals(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    with pytest.raises(fs.InputError, match=cause):
        masks_in(tmp_path / name)


@pytest.mark.parametrize(
    ("limits", "files", "cause"),
    [
        ({(bundles, "MAX_ARCHIVE_FILES"): 2}, SEGMENTATION, "more than 2 files"),
        ({(bundles, "MAX_ITEM_BYTES"): 1000}, dict.fromkeys(map(str, range(30)), ""), "its list of files is larger"),
        ({(bundles, "MAX_ITEM_BYTES"): 1000}, SEGMENTATION | {"labelmap.txt": " " * 1001}, "labelmap.txt is larger"),
        ({(bundles, "MAX_ITEM_BYTES"): 2**17}, {"a.xml": XML + b" " * 2**20}, "500 times their archive"),
        ({(bundles, "MAX_BYTES"): 100}, {"a.xml": XML}, "its annotations are over"),
        ({(export, "MAX_FRAMES"): 1}, {"a.xml": XML}, "more than 1 frames"),
        ({(streams, "MAX_ITEM_BYTES"): 2**17}, {"a.xml": image(9, " " * 2**19)}, "one of its items"),
        ({(streams, "MAX_ITEM_BYTES"): 2**17}, {"a.json": json.dumps({"info": " " * 2**19})}, "one of its items"),
    ],
    ids=range(8),
)
def test_sizes(tmp_path, monkeypatch, limits, files, cause):
    for (module, name), value in limits.items():
        monkeypatch.setattr(module, name, value)
    (tmp_path / "a.zip").write_bytes(zipped(files))
    with pytest.raises(fs.InputError, match=cause):
        masks_in(tmp_path / "a.zip")


def test_a_mask_is_measured_before_it_is_decoded(tmp_path):
    (tmp_path / "1.png").write_bytes(png_that_claims(60_000))
    with pytest.raises(fs.InputError, match="60000×60000 pixels"):
        read_mask(tmp_path / "1.png")


@pytest.mark.parametrize("name", ["../out.txt", "a/../../out.txt", "..\\out.txt", "{}/out.txt", "C:\\out.txt", "link"])
def test_an_archive_writes_nothing_outside_its_folder(filmed, tmp_path, name):
    push(filmed, every=20, approvals=0, files=tmp_path / "tasks")
    member = ZipInfo(name.format(tmp_path))
    member.external_attr = (stat.S_IFLNK if name == "link" else stat.S_IFREG) << 16
    path = next(tmp_path.glob("tasks/*/returned")) / "export.zip"
    path.write_bytes(zipped({"annotations.xml": XML, member: "..", "link/out.txt": "through the link"}))
    before = snapshot(tmp_path)
    assert "lies outside the archive" in fs.review_pull(filmed, files=tmp_path / "tasks").problems[0]
    with pytest.raises(fs.InputError, match="lies outside the archive"):
        fs.import_masks(filmed, path, region="A", layer="b")
    assert snapshot(tmp_path) == before


def test_a_ledger_cannot_lead_a_task_out_of_its_folder(filmed, tmp_path):
    push(filmed, files=tmp_path / "tasks")
    with appending(filmed, "reviewed") as journal:
        plan = next(each for each in journal.records if each["event"] == "planned")
        assert events.EVENT.validate_python(plan)
        journal.append([plan | {"task": "../elsewhere"}])
    with pytest.raises(fs.StoreError, match="is not a ledger"):
        fs.review_pull(filmed, files=tmp_path / "tasks")
    assert not (tmp_path / "elsewhere").exists()


def test_an_archive_from_windows_and_coco_in_any_order(tmp_path):
    (tmp_path / "a.zip").write_bytes(zipped({f"火 1/{k}".replace("/", "\\"): v for k, v in SEGMENTATION.items()}))
    assert masks_in(tmp_path / "a.zip") == RIGHT
    document = json.loads(written(coco, {"ir_000002.png": EMPTY, "ir_000001.png": RING}))
    (tmp_path / "a.json").write_text(json.dumps(document, sort_keys=True, indent=1), "utf-8-sig")
    assert masks_in(tmp_path / "a.json") == RIGHT
