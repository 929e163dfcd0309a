from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyproj import CRS, Geod, Transformer

import firesentry_data as fs
from firesentry_data.align import georeference
from firesentry_data.align.control_points import read_control_points
from firesentry_data.geometry.grid import transform
from firesentry_data.spec.pose import Pose

SHAPE = (300, 400)
POSE = Pose(None, 45.0, 10.0, height=100, gimbal_yaw=0, gimbal_pitch=-90, gimbal_roll=0, focal_length_35mm=43.267)
PIXELS = np.array([[199.5, 149.5], [0, 0], [399, 100]])


def bearing_and_distance(lon_lat):
    bearing, _, distance = Geod(ellps="WGS84").inv(10, 45, *lon_lat)
    return bearing, distance


def test_worked_footprints():
    # This focal length is the picture's diagonal, 500 pixels, so from 100 m a pixel is 0.2 m.
    [right] = georeference.footprint(POSE, SHAPE, np.array([[299.5, 149.5]]))
    assert bearing_and_distance(right) == pytest.approx((90, 20))
    [centre] = georeference.footprint(replace(POSE, gimbal_yaw=-30, gimbal_pitch=-45), SHAPE, PIXELS[:1])
    assert bearing_and_distance(centre) == pytest.approx((-30, 100))
    assert np.isnan(georeference.footprint(replace(POSE, gimbal_pitch=-5), SHAPE, PIXELS[1:2])).all()
    assert georeference.footprint(replace(POSE, gimbal_yaw=None), SHAPE, PIXELS) is None


@given(st.floats(-180, 180))
def test_rolled_over_straight_down_is_turned_about(yaw):
    rolled = georeference.footprint(replace(POSE, gimbal_yaw=yaw, gimbal_roll=180), SHAPE, PIXELS)
    assert np.allclose(
        rolled, georeference.footprint(replace(POSE, gimbal_yaw=yaw + 180), SHAPE, PIXELS), atol=1e-9, rtol=0
    )


@given(st.floats(-180, 180))
def test_a_centre_and_heading_agree_with_the_same_pose(heading):
    placed = georeference.from_centre((45, 10), (0.2, 0.2), heading, SHAPE, np.eye(3))
    posed = georeference.from_poses([(replace(POSE, gimbal_yaw=heading), np.eye(3))], SHAPE)
    assert (placed.crs, placed.residual_m) == ("EPSG:32632", None)
    assert np.abs(transform(placed.to_map, PIXELS) - transform(posed.to_map, PIXELS)).max() < 0.01


CORNERS = np.array([[10, 10], [390, 20], [380, 290], [20, 280], [200, 150]])
PLACES = CORNERS * [0.5, -0.5] + [600_000, 5_000_000]
DEGREES = np.column_stack(Transformer.from_crs(32632, 4326, always_xy=True).transform(*PLACES.T))


def rows(*columns, separator=","):
    return "".join(separator.join(f"{value:.9f}" for value in row) + "\n" for row in np.column_stack(columns))


@pytest.mark.parametrize(
    ("text", "crs"),
    [
        ("x,y,longitude,latitude\n" + rows(CORNERS, DEGREES), None),
        ("Burn 3\n\nLat;Lon;Col;Row\n" + rows(DEGREES[:, ::-1], CORNERS, separator=";").replace(".", ","), None),
        ("X,Y,pixel_x,pixel_y\n" + rows(PLACES, CORNERS), "EPSG:32632"),
        ("x,y,easting,northing,crs\n" + rows(CORNERS, PLACES).replace("\n", ",EPSG:32632\n"), None),
        (
            f"#CRS: {CRS(32632).to_wkt()}\nmapX,mapY,sourceX,sourceY,enable,dX,dY,residual\n0,0,1,-1,0,0,0,0\n"
            + rows(PLACES, (CORNERS + 0.5) * [1, -1]).replace("\n", ",1,0,0,0\n"),
            None,
        ),
    ],
    ids=["degrees", "European", "named CRS", "CRS column", "QGIS"],
)
def test_control_points_in_any_form(tmp_path, text, crs):
    (tmp_path / "p.csv").write_text(text)
    points = read_control_points(tmp_path / "p.csv", crs)
    fit = georeference.from_control_points(points.pixels, points.places, points.crs, "")
    assert np.abs(transform(fit.to_map, CORNERS) - PLACES).max() < 0.01
    assert fit.as_attrs(SHAPE)["pixel_size_m"] == pytest.approx([0.5, 0.5], abs=1e-4)


def test_a_misplaced_point_shows_in_the_residual_and_four_points_have_none():
    off = PLACES + np.array([[0, 0]] * 4 + [[5, 0]])
    assert 1 < georeference.from_control_points(CORNERS, off, CRS(32632), "").residual_m < 5
    assert georeference.from_control_points(CORNERS[:4], off[:4], CRS(32632), "").residual_m is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y,easting,northing\n" + rows(CORNERS, PLACES), "--gcps-crs"),
        ("x,y,lon,lat\n" + rows(CORNERS[:2], DEGREES[:2]), "has 2 control points"),
        ("x,y,lon,lat\n" + rows(CORNERS, PLACES), "lies beyond ±180"),
        ("x,y,lon,lat\n" + rows(CORNERS, DEGREES[:, ::-1]), "mirror image"),
        ("x,y,lon,lat\n" + rows(CORNERS[:, [0, 0]], DEGREES), "one line"),
        ("x,y,lon,lat\n1,2,3,\n" + rows(CORNERS, DEGREES), "line 2: .* is missing"),
    ],
)
def test_faulty_control_points(tmp_path, text, cause):
    def fit():
        points = read_control_points(tmp_path / "p.csv", None)
        georeference.from_control_points(points.pixels, points.places, points.crs, "p.csv")

    (tmp_path / "p.csv").write_text(text)
    with pytest.raises(fs.InputError, match=cause):
        fit()
