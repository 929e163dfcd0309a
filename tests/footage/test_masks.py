import cv2
import numpy as np
import pytest
from PIL import Image

import firesentry_data as fs
from firesentry_data.footage.masks import read_mask, video_masks
from tests.making import iou, write_video

Y, X = np.mgrid[:64, :80]
RING = (np.hypot(X - 40, Y - 30) < 25) & (np.hypot(X - 40, Y - 30) > 9)


def painted(on, off):
    return np.where(RING[..., None], on, off).astype(np.uint8)


def on_a_palette():
    image = Image.fromarray(np.where(RING, 0, 5).astype(np.uint8)).convert("P")
    image.putpalette([200, 0, 0] + [0, 0, 0] * 5)
    return image


@pytest.mark.parametrize(
    "image",
    [
        Image.fromarray(RING),
        Image.fromarray(RING.astype(np.uint8)),
        Image.fromarray(RING.astype(np.uint16)),
        Image.fromarray(painted((0, 0, 1), 0)),
        Image.fromarray(painted((250, 50, 83, 255), (0, 0, 0, 255))),
        Image.fromarray(painted((250, 50, 83, 120), (255, 255, 255, 0))),
        Image.fromarray(painted((0, 0, 0, 255), 0)),
        Image.fromarray(painted((255, 255), (0, 255))),
        on_a_palette(),
    ],
    ids=["1-bit", "ones", "16-bit", "dim", "opaque", "clear white", "black on clear", "grey alpha", "palette"],
)
def test_any_colouring_gives_the_same_mask(image, tmp_path):
    image.save(tmp_path / "火 1.png")
    assert np.array_equal(read_mask(tmp_path / "火 1.png"), RING)


def test_the_dimmest_16_bit_colour_is_fire(tmp_path):
    cv2.imwrite(tmp_path / "m.png", painted((0, 1, 0), 0).astype(np.uint16))
    assert np.array_equal(read_mask(tmp_path / "m.png"), RING)


def test_opaque_black_is_no_fire(tmp_path):
    Image.new("RGBA", (8, 8), (0, 0, 0, 255)).save(tmp_path / "m.png")
    assert not read_mask(tmp_path / "m.png").any()


@pytest.mark.parametrize("colour", [(255, 255, 255), (128, 0, 0), (0, 0, 255)])
def test_a_lossy_mask_is_cut_at_half_its_colour(colour, tmp_path):
    Image.fromarray(painted(colour, 0)).save(tmp_path / "m.jpg", quality=70)
    video = write_video(tmp_path / "m.mp4", [painted(colour, 0), painted((0, 0, 0), 0)], codec="mpeg4")
    ring, empty = (read() for _, read in video_masks(video))
    assert iou(read_mask(tmp_path / "m.jpg"), RING) > 0.99
    Image.fromarray(painted(colour, 0)).save(tmp_path / "m.tif", compression="jpeg")
    assert iou(read_mask(tmp_path / "m.tif"), RING) > 0.99
    assert iou(ring, RING) > 0.98
    assert not empty.any()


def test_a_file_that_is_no_picture(tmp_path):
    (tmp_path / "m.png").write_text("hello")
    with pytest.raises(fs.InputError, match=r"m\.png is not a readable"):
        read_mask(tmp_path / "m.png")
