from datetime import UTC, datetime, timedelta

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import firesentry_data as fs
from firesentry_data.align import clock
from firesentry_data.align.sensors import join
from firesentry_data.align.sensors.logs import Station, read_log
from firesentry_data.spec.sensors import SensorMapping

NOON = datetime(2025, 2, 19, 12, tzinfo=UTC)


def read(tmp_path, text, encoding="utf-8", zone=UTC, **mapping):
    (tmp_path / "log.csv").write_bytes(text.encode(encoding))
    return read_log(tmp_path / "log.csv", SensorMapping(**mapping), zone)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("time,temperature (°C)\n2025-02-19 12:00:00,20.5\n2025-02-19 13:00:00.500,21\n", "utf-8-sig"),
        ("Burn 7\n\nTIME;Temp [°C]\r\n19.02.2025 12:00;20,5\r\n\r\n;\r\n19.02.2025 13:00:00,5;21\r\n", "cp1252"),
        (
            "Date\tTime\tAir Temp\n\t\tdeg F\n2/19/25\t12:00 PM\t68.9\n2/19/25\t1:00:00.5 pm\t69.8\nMean\t\t69\n",
            "utf-16",
        ),
        (",温度(℃),湿度(%)\n2025/2/19 12:00,20.5,\n2025/2/19 13:00:00.5,21,\n", "gb18030"),
        ('"Time, GMT+01:00","Temp, K"\n19 Feb 2025 14:00:00.5,294.15\n19-Feb-2025 13:00,293.65\n', "utf-8"),
        ("epoch,temp_c\n1739966400,20.5\n1739970000.5,21\n", "utf-8"),
        ("time,Temperature,Temperature_Units\n2025-02-19T20:00+08:00,20.5,C\n2025-02-19T13:00:00.5Z,69.8,F\n", "utf-8"),
    ],
)
def test_one_log_as_many_loggers_would_save_it(tmp_path, text, encoding):
    [station] = read(tmp_path, text, encoding)
    assert station.times == [NOON, NOON + timedelta(seconds=3600.5)]
    assert list(station.readings) == ["temperature"]
    assert station.readings["temperature"] == pytest.approx([20.5, 21])


def test_toa5_marks_and_short_rows_are_missing_values(tmp_path):
    text = (
        '"TOA5","site"\n"TIMESTAMP","PTemp_C","AirTC_Avg","WS_ms_Avg"\n"TS","Deg C","Deg C","meters/second"\n'
        '"","Smp","Avg","Avg"\n"2025-02-19 12:00:00",30,-7999,7999\n"2025-02-19 12:00:10",30,"NAN",2\n'
        '"2025-02-19 12:00:20",30,5\n'
    )
    readings = read(tmp_path, text)[0].readings
    assert np.array_equal(readings["temperature"], [np.nan, np.nan, 5], equal_nan=True)
    assert np.array_equal(readings["wind_speed"], [np.nan, 2, np.nan], equal_nan=True)


def test_units_are_converted_and_lookalike_columns_ignored(tmp_path):
    header = "time,PM1.0,PM10 (mg/m3),CO2 (ppm),CO (ppm),NO2 (ppb),TVOC (ppb),Gust (mph),Wind (knots),Wind dir"
    readings = read(tmp_path, f"{header}\n2025-02-19 12:00,1,0.05,400,1,100,250,30,10,NNE\n")[0].readings
    # The gas factors are the usual ones at 25 °C: 1.145 mg/m³ per ppm of CO, and 1.88 µg/m³ per ppb of NO2.
    expected = {"pm10": 50, "co": 1.145, "no2": 188, "voc": 0.25, "wind_speed": 5.144, "wind_direction": 22.5}
    assert {name: values[0] for name, values in readings.items()} == pytest.approx(expected, rel=2e-3)


@pytest.mark.parametrize(
    ("text", "cause", "mapping", "first"),
    [
        ("Stamp,time,RH\n1,02/03/2025 12:00,40\n", r"column 'time'.*\n.*date_order", {"date_order": "mdy"}, 40),
        ("time,Temp\n2025-02-03 12:00,50\n", r"'Temp' states no unit.\n.*units:", {"units": {"temperature": "F"}}, 10),
        ("time,Wind (Bft)\n2025-02-03 12:00,36\n", "not a known unit", {"units": {"wind_speed": "km/h"}}, 10),
        ('time,PM2.5\n2025-02-03 12:00,"1,234"\n', "thousands", {"decimal": "."}, 1234),
        ("time,RH\n2025-02-03 12:00,0.4\n", "0 to 1", {"units": {"humidity": "fraction"}}, 40),
        ("Wann,Nass\n2025-02-03 12:00,40\n", "columns:", {"columns": {"time": "wann", "humidity": "Nass"}}, 40),
    ],
)
def test_what_is_ambiguous_is_refused_until_the_mapping_settles_it(tmp_path, text, cause, mapping, first):
    with pytest.raises(fs.InputError, match=cause):
        read(tmp_path, text)
    [station] = read(tmp_path, text, **mapping)
    assert station.times == [datetime(2025, 2, 3, 12, tzinfo=UTC)]
    assert [values[0] for values in station.readings.values()] == pytest.approx([first])


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2025-02-19 12:01,40,7", "line 3: the row has more cells"),
        ("2025-02-19 12:01,damp", "line 3: 'damp' in column 'RH' is not a number"),
        ("2025-02-30 12:01,40", "line 3: .* is not a date"),
        ("2025-02-19 12:01 CST,40", "line 3: .* is not a date"),
    ],
)
def test_a_faulty_row_is_refused_by_its_line(tmp_path, row, cause):
    with pytest.raises(fs.InputError, match=cause):
        read(tmp_path, f"time,RH\n2025-02-19 12:00,40\n{row}\n2025-02-19 12:02,40\n")


def test_spreadsheet_errors_and_a_retyped_station_name(tmp_path):
    [station] = read(tmp_path, "RH,time,site\n#DIV/0!,2025-02-19 12:00,North\n# moved\n40,2025-02-19 12:01,north.\n")
    assert np.array_equal(station.readings["humidity"], [np.nan, 40], equal_nan=True)


def test_the_hour_that_comes_twice(tmp_path):
    text = "time,RH\n" + "".join(f"2025-10-26 {time},40\n" for time in ("02:10", "02:50", "02:10", "02:50", "03:10"))
    times = read(tmp_path, text, zone=clock.parse_zone("Europe/Paris"))[0].times
    assert [f"{time:%H:%M}" for time in times] == ["00:10", "00:50", "01:10", "01:50", "02:10"]


def test_stations_by_sheet_and_by_column(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the burn"])
    sheet = book.create_sheet("East")
    for row in (["Time", "Station", "RH"], [datetime(2025, 2, 19, 12), "a", 40], [datetime(2025, 2, 19, 12), "b", 50]):
        sheet.append(row)
    book.save(tmp_path / "log.xlsx")
    stations = read_log(tmp_path / "log.xlsx", SensorMapping(), UTC)
    assert [(each.name, each.times) for each in stations] == [(f"log.xlsx, sheet East, {n}", [NOON]) for n in "ab"]


def joined(stations, seconds, max_age_s=120):
    """`stations` are pairs of the seconds after noon and the readings."""
    parts = [
        join.as_series(
            Station(
                "", "", [NOON + timedelta(seconds=s) for s in at], {k: np.array(v, float) for k, v in read.items()}, {}
            ),
            number,
        )
        for number, (at, read) in enumerate(stations)
    ]
    return join.at_frames(join.merged(parts), clock.to_stored(NOON, np.array(seconds)), max_age_s)


@given(st.sets(st.integers(0, 900), min_size=1, max_size=30), st.lists(st.integers(-10, 1100), min_size=1, max_size=20))
def test_a_frame_takes_the_latest_reading_that_is_neither_later_nor_stale(logged, frames):
    logged = sorted(logged)
    expected = [max((s for s in logged if 0 <= frame - s <= 120), default=np.nan) for frame in frames]
    assert np.array_equal(joined([(logged, {"pm25": logged})], frames)["pm25"], expected, equal_nan=True)


def test_rows_that_share_a_minute_count_from_its_end():
    found = joined([([0] * 20 + [60] * 20, {"pm25": range(40)})], [0, 59, 60, 119, 120])["pm25"]
    assert np.array_equal(found, [np.nan, np.nan, 19, 19, 39], equal_nan=True)


def test_impossible_readings_are_passed_over():
    assert joined([([0, 10], {"humidity": [40, 140]}), ([0], {"humidity": [50]})], [10])["humidity"] == [45]


@pytest.mark.parametrize(
    ("winds", "speed", "direction"),
    [
        ([(2, 355), (2, 5), (2, 15)], 1.9797, 5),
        ([(3, 0), (4, 90)], 2.5, 53.1301),
        ([(np.nan, 350), (np.nan, 10)], np.nan, 0),
        ([(0, 0)], 0, np.nan),
        ([(0, 0), (4, 180)], 2, 180),
    ],
)
def test_wind_is_averaged_as_a_vector(winds, speed, direction):
    found = joined([([0], {"wind_speed": [s], "wind_direction": [d]}) for s, d in winds], [0])
    assert [*found["wind_speed"], *found["wind_direction"]] == pytest.approx([speed, direction], abs=1e-3, nan_ok=True)


@pytest.mark.parametrize(
    ("name", "mapping", "expected"),
    [
        ("sensors/toa5_daily_met.dat", "{}", ("2014-11-02T00:00:00", -2.042, 75.03, 0.266, 167.1, None)),
        (
            "sensors/hobo_u12_latin1.csv",
            "date_order: mdy",
            ("2013-10-02T05:00:00+00:00", 19.865, 59.728, None, None, None),
        ),
        ("sensors/kestrel_5400.csv", "{}", ("2026-10-29T06:06:00", 15.3, 68.8, 0.889, 137, None)),
        ("sensors/raws_PNTM8_windninja.csv", "{}", ("2018-06-21T02:59:00+00:00", 9.44, None, 0, None, None)),
        (
            "sensors/purpleair_download_tool.csv",
            "units: {temperature: F}",
            ("2023-06-17T03:40:00+00:00", 20.833, 76.5, None, None, 38.695),
        ),
        (
            "firesentry/Region A/Environmental Info/P171-1020.csv",
            "{}",
            ("2025-02-19T11:34:00", 16.1, 33.6, None, None, 0),
        ),
        ("region-a-native/01_avg.xlsx", "{}", ("2025-02-19T12:22:00", 27.189, 24.339, None, None, 30.611)),
    ],
)
def test_real_logs(real_data, tmp_path, name, mapping, expected):
    (tmp_path / "m.yaml").write_text(mapping)
    first = fs.inspect_file(real_data / name, sensor_mapping=tmp_path / "m.yaml").first
    keys = "time", "temperature", "humidity", "wind_speed", "wind_direction", "pm25"
    assert tuple(first[key] for key in keys) == pytest.approx(expected, abs=1e-3)
