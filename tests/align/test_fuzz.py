"""Damaged and oddly typed tables: each is read rightly, or refused in a line or two."""

import zipfile
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import firesentry_data as fs
from firesentry_data.align import georeference
from firesentry_data.align.control_points import read_control_points
from firesentry_data.align.sensors.logs import read_log
from firesentry_data.spec import limits
from firesentry_data.spec.sensors import SensorMapping

LOG = (
    'Mast 3\ntime,site,temp (C),wind dir,"PM2.5"\n2025-02-19 12:00:00,a,20.5,N,"1,200.5"\n'
    "19/02/2025 1:00 PM,b,21,170,\n19 Feb 2025 14:00 UTC+8,a,NAN,5,3\n1739966400,b,1e1,calm,7\n"
)
POINTS = "x,y,lon,lat\n0,0,10.0,45.01\n600,0,10.01,45.01\n600,500,10.01,45.0\n0,500,10.0,45.0\n"
INTRUDERS = [*'",;\n\r\0-.:/_(#Z٣', "", "e999", "inf", "0000", "9999", "+99:99", " PM", "9" * 5000, "(" * 50_000]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tables")


def mangled(text):
    def apply(edits):
        result = text
        for start, length, intruder in edits:
            result = result[:start] + intruder + result[start + length :]
        return result

    edit = st.tuples(st.integers(0, len(text)), st.integers(0, 6), st.sampled_from(INTRUDERS))
    return st.lists(edit, min_size=1, max_size=3).map(apply)


def read(folder, text, **mapping):
    (folder / "log.csv").write_bytes(text.encode())
    return read_log(folder / "log.csv", SensorMapping(**mapping), UTC)


def is_brief(error, name):
    return name in str(error) and len(str(error)) < 600 and len(str(error).splitlines()) <= 2


@given(mangled(LOG))
def test_a_mangled_log_gives_possible_records_or_a_brief_refusal(folder, text):
    try:
        stations = read(folder, text)
    except fs.InputError as error:
        sound = is_brief(error, "log.csv")
    else:
        finite = not any(np.isinf(values).any() for each in stations for values in each.readings.values())
        sound = finite and all(1970 <= time.year < 2200 for each in stations for time in each.times)
    assert sound


@given(mangled(POINTS))
def test_mangled_control_points_give_a_place_or_a_brief_refusal(folder, text):
    (folder / "points.csv").write_bytes(text.encode())
    try:
        points = read_control_points(folder / "points.csv", None)
        place = georeference.from_control_points(points.pixels, points.places, points.crs, points.source)
    except fs.InputError as error:
        sound = is_brief(error, "points.csv")
    else:
        sound = np.isfinite(place.to_map).all() and (np.abs(points.places) <= [180, 90]).all()
    assert sound


@given(
    st.datetimes(datetime(2001, 1, 1), datetime(2060, 1, 1)).map(lambda moment: moment.replace(microsecond=0)),
    st.sampled_from(["%Y-%m-%d", "%d/%m/%y", "%d.%m.%Y", "%a %d/%m/%Y", "%Y年%m月%d日", "%d %b %Y"]),
    st.sampled_from(["%H:%M:%S", "%I:%M:%S %p", "%H:%M:%S%z", "%H:%M:%S %Z"]),
    st.sampled_from([0, 8, -3.5]),
    st.booleans(),
)
def test_a_time_is_read_as_it_was_written(folder, moment, day, clock, hours, day_first):
    moment = moment.replace(tzinfo=timezone(timedelta(hours=hours if "%z" in clock.lower() else 0)))
    written = moment.strftime(f"{day} {clock}" if day_first or "%a" in day else f"{clock} {day}")
    assert read(folder, f"time,RH\n{written},40\n", date_order="dmy")[0].times == [moment]


@given(st.integers(-(10**8), 10**8), st.sampled_from([".,", ",.", ", ", ".'", ".", ","]))
def test_a_number_is_read_as_it_was_written(folder, hundredths, marks):
    written = f"{hundredths / 100 + 0.001:,.3f}".translate(str.maketrans({".": marks[0], ",": marks[1:]}))
    [station] = read(folder, f"time;PM10\n2025-02-19 12:00;{written}\n2025-02-19 12:01;0{marks[0]}5\n")
    assert station.readings["pm10"] == pytest.approx([hundredths / 100 + 0.001, 0.5])


@pytest.mark.parametrize(("clock", "seconds"), [("12.30", 0), ("12.30.05", 5), ("12:30:5", 5), ("123005", 5)])
def test_a_time_of_day_without_the_usual_colons(folder, clock, seconds):
    [station] = read(folder, f"time,RH\n19.02.2025 {clock},40\n")
    assert station.times == [datetime(2025, 2, 19, 12, 30, seconds, tzinfo=UTC)]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ('2025-02-19 12:01;4;"gusty', "quotation mark"),
        *((f"2025-02-19 12:01;{cell};", "is not a number") for cell in ("1_0", "4 5", "1.2.3,4", "1,2,3")),
        ("2025-02-19 12:01;1.234;", "decimal point or a thousands separator"),
        *(
            (f"{time};4;", "is not a date")
            for time in ("Feb 2025 12:01", "9999-02-19 12:01", "2025-02-19 12:01 UTC+99")
        ),
    ],
)
def test_what_could_pass_for_a_reading_is_refused_by_its_line(folder, row, cause):
    with pytest.raises(fs.InputError, match=f"line 3: .*{cause}"):
        read(folder, f"time;PM10;remark\n2025-02-19 12:00;4,5;\n{row}\n2025-02-19 12:02;4;\n")


def test_a_typeset_minus_and_points_between_thousands(folder):
    text = "time;temp (C);PM10\n2025-02-19 12:00;\N{MINUS SIGN}1,5;1.250,5\n2025-02-19 12:01;2;1.200\n"
    readings = read(folder, text)[0].readings
    assert [*readings["temperature"], *readings["pm10"]] == [-1.5, 2, 1250.5, 1200]


def test_a_remark_may_run_over_lines_and_an_overflow_is_missing(folder):
    [station] = read(folder, 'time,RH,remark\n2025-02-19 12:00,9.9e37,"wet,\nthen dry"\n2025-02-19 12:01,40,\n')
    assert np.array_equal(station.readings["humidity"], [np.nan, 40], equal_nan=True)


def workbook(path, old, new):
    """Three readings, with one replacement made in the sheet's XML."""
    book = openpyxl.Workbook()
    for row in (["Time", "RH"], *([datetime(2025, 2, 19, hour), 40] for hour in (1, 2, 3))):
        book.active.append(row)
    book.save(path)
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    assert old in members["xl/worksheets/sheet1.xml"]
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content.replace(old, new) if "sheet1" in name else content)
    return path


@pytest.mark.parametrize("size", [b"A1:B2", b"A1:XFD1048576"])
def test_the_size_that_a_sheet_states_is_not_believed(tmp_path, size):
    assert fs.inspect_file(workbook(tmp_path / "log.xlsx", b"A1:B4", size)).records == 3


def test_a_damaged_sheet(tmp_path):
    with pytest.raises(fs.InputError, match="not a readable Excel"):
        fs.inspect_file(workbook(tmp_path / "log.xlsx", b'r="B3"', b'r="B3" t="s" x="'))


@pytest.mark.parametrize(
    ("limit", "cause"),
    [("ARCHIVE_BYTES", "unpacks"), ("TABLE_BYTES", "larger"), ("TABLE_ROWS", "rows"), ("TABLE_COLUMNS", "columns")],
)
def test_a_table_past_a_limit(tmp_path, monkeypatch, limit, cause):
    path = workbook(tmp_path / "log.xlsx", b"A1", b"A1")
    monkeypatch.setattr(limits, f"MAX_{limit}", 1)
    with pytest.raises(limits.LimitError, match=cause):
        fs.inspect_file(path)


def test_a_column_of_serial_numbers_is_not_taken_for_stations(folder):
    text = "time,device,RH\n" + "".join(f"2025-02-19 12:00,{number},40\n" for number in range(300))
    with pytest.raises(fs.InputError, match="station: null"):
        read(folder, text)
    assert len(read(folder, text, columns={"station": None})) == 1
