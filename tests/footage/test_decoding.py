import av
import numpy as np
import pytest

from firesentry_data.footage import clips, video
from firesentry_data.footage.decoding import decode
from tests.making import number_of, numbered_video

ENCODINGS = {
    "h264.mp4": {"g": "24", "bf": "3"},
    "open.mp4": {"x264-params": "keyint=24:min-keyint=24:scenecut=0:open-gop=1:bframes=3:b-adapt=0"},
    "h264.ts": {"g": "24"},
    "h264.mkv": {"g": "24"},
    "h265.mov": {"codec": "libx265", "x265-params": "keyint=24:open-gop=0:log-level=none"},
    "open265.mkv": {"codec": "libx265", "x265-params": "keyint=22:min-keyint=22:log-level=none"},
    "mpeg4.mp4": {"codec": "mpeg4", "g": "12", "bf": "2", "b": "2M"},
}


@pytest.fixture(scope="module", params=ENCODINGS)
def index(request, tmp_path_factory):
    return video.read_index(
        numbered_video(tmp_path_factory.mktemp("v") / request.param, 200, **ENCODINGS[request.param])
    )


@pytest.mark.parametrize("count", [1, 6, 40, 200])
def test_skipping_packets_gives_the_very_pixels_of_a_full_decode(index, count):
    with av.open(str(index.path)) as container:
        every = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]
    wanted = np.sort(np.random.default_rng(count).choice(200, count, replace=False))
    frames = list(decode(index, wanted))
    assert [frame.number for frame in frames] == wanted.tolist()
    assert all(np.array_equal(frame.rgb(), every[frame.number]) for frame in frames)


def test_clips_lose_and_double_no_frame(index, tmp_path):
    """The file is given twice, as the two halves of a split recording."""
    shown, bounds = [], []
    for number, parts in enumerate(clips.plan([(index, 0), (index, index.duration_s)], np.array([2.0, 4.0, 9.0]))):
        clips.write(parts, path := tmp_path / f"{number}{index.path.suffix}")
        with av.open(str(path)) as container:
            frames = list(container.decode(video=0))
        assert np.allclose(np.diff([frame.time for frame in frames]), 1 / 30, atol=2e-3)
        bounds.append((len(shown) / 30, parts[0].bounds_s[0]))
        shown += [number_of(frame.to_ndarray(format="rgb24")) for frame in frames]
    assert shown == [*range(200), *range(200)]
    assert np.allclose(*zip(*bounds, strict=True), atol=2e-3)
    if index.path.name.startswith("h26"):
        assert np.all(np.abs(np.array(bounds)[1:, 0] - [2.4, 4.4, 9.4]) <= 0.401)
