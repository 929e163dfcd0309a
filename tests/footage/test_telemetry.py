import json
import re
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

import firesentry_data as fs
from firesentry_data.footage.recordings import evident_zone
from firesentry_data.footage.telemetry import parse_cue, poses_at, sidecar_cues
from firesentry_data.spec.pose import Pose

CUES = """1
00:00:00,000 --> 00:00:00,033
<font size="28">FrameCnt: 1
2024-05-20 10:21:39,692,500
[focal_len : 240] [latitude: 47.5] [longtitude: 13.25] [rel_alt: 54.8 abs_alt: 535.4]
[drone_yaw: -88.3 drone_pitch: 6.0] [gb_yaw: -75.6 gb_pitch: -12.5 gb_roll: 0.0]

0
[dzoom_ratio: 20000, delta:0]</font>

2
00:00:00,033 --> 00:00:00,066
2024-05-20 10:21:39.725
[focal_len: 120.00]
"""


@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig")])
def test_a_cue_with_a_blank_line_and_dji_spellings(tmp_path, newline, encoding):
    (tmp_path / "a.SRT").write_text(CUES, encoding, newline=newline)
    cues = list(sidecar_cues(tmp_path / "a.SRT"))
    first, second, late = poses_at(cues, [0, 1 / 30, 60])
    assert len(cues) == 2
    assert first.time == datetime(2024, 5, 20, 10, 21, 39, 692500)
    assert (first.latitude, first.longitude, first.height) == (47.5, 13.25, 54.8)
    assert (first.gimbal_yaw, first.focal_length_35mm, first.digital_zoom) == (-75.6, 24, 2)
    assert second.focal_length_35mm == 120
    assert late is None


@pytest.mark.parametrize(
    ("text", "position"),
    [
        ("GPS(36.0270,-7.0960,0.0M) BAROMETER:0.3M", (36.027, -7.096)),
        ("HOME(1.0,2.0) GPS(-7.0960,36.0270,16) BAROMETER:1.9", (36.027, -7.096)),
        ("F/2.8, GPS (148.48, -21.38, 19), D 2.1m, H 30.5m", (-21.38, 148.48)),
        ("HOME(148.4826,-21.3870) 2017.08.05 14:11:51", (None, None)),
        ("[latitude: 0.000000] [longitude: 0.000000]", (None, None)),
    ],
)
def test_positions_by_dialect(text, position):
    pose = parse_cue(text)
    assert (pose.latitude, pose.longitude) == position


@pytest.fixture(scope="module")
def sidecar(tmp_path_factory):
    return tmp_path_factory.mktemp("telemetry") / "a.SRT"


@given(
    st.sampled_from([match.start() for match in re.finditer(r"[\d.:\n]", CUES)]),
    st.sampled_from(["", "-", ".", "\0", "\n", "999", "9" * 5000, "a" * 10**6, "G.PRY(1" + "," * 10**5]),
)
def test_a_mangled_sidecar_gives_only_possible_values(sidecar, cut, intruder):
    sidecar.write_text(CUES[:cut] + intruder + CUES[cut + 1 :])
    reach = {"latitude": 90, "longitude": 180, "height": 2e4, "gimbal_yaw": 360, "gimbal_pitch": 180}
    for pose in filter(None, poses_at(sidecar_cues(sidecar), [0, 0.04])):
        assert all(abs(getattr(pose, name) or 0) <= most for name, most in reach.items())
        assert pose.time is None or 2000 <= pose.time.year < 2100


@pytest.mark.parametrize("text", ["[rel_alt: 5000000]", "[gb_pitch: -900.0]", "[focal_len: -24]", "[gb_yaw: 7.5.6]"])
def test_an_impossible_value_is_left_out(text):
    assert parse_cue(text) == Pose()


@given(st.lists(st.integers(0, 40), unique=True), st.sets(st.integers(0, 50)).map(sorted))
def test_each_time_gets_the_latest_cue_in_whatever_order_they_come(starts, times):
    def expected(time):
        start = max((each for each in starts if each <= time), default=min(starts, default=99))
        return start if abs(time - start) <= 2 else None

    poses = poses_at([(start, f"[rel_alt: {start}]") for start in starts], times)
    assert [pose and pose.height for pose in poses] == [*map(expected, times)]


@pytest.mark.parametrize(("tag", "hours"), [("07:21:39", 3), ("04:36:40", 5.75), ("07:14:00", None)])
def test_the_zone_comes_from_the_containers_tag_only_if_they_agree(tag, hours):
    zone = evident_zone(
        datetime(2024, 5, 20, 10, 21, 39), datetime.fromisoformat(f"2024-05-20 {tag}").replace(tzinfo=UTC)
    )
    assert (zone and zone.utcoffset(None)) == (hours and timedelta(hours=hours))


def test_real_sidecars(real_data):
    for name, expected in json.loads((real_data / "telemetry/first-records.json").read_text()).items():
        first = fs.inspect_file(real_data / "telemetry" / name).first
        late = datetime.fromisoformat(first["time"]) - datetime.fromisoformat(expected.pop("time"))
        assert timedelta(0) <= late < timedelta(milliseconds=1)
        assert {key: first[key] for key in expected} == expected
