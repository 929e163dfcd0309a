"""What loggers call the 11 variables, and the units that they come in. Names are written as `squash` leaves them."""

import math
import re
from dataclasses import dataclass

from firesentry_data.align.tables import squash
from firesentry_data.spec.sensors import QuantityName

Units = dict[str, tuple[float, float]]
"""For a pattern of spellings, the factor and then the offset that lead to the store's unit."""

_LITRES_PER_MOLE = 24.45  # at 25 °C and one atmosphere
_MASS: Units = {"ugm3": (1, 0), "mgm3": (1000, 0)}


def _gas(grams_per_mole: float, factor: float = 1) -> Units:
    per_ppb = grams_per_mole / _LITRES_PER_MOLE
    units = _MASS | {"ppbv?": (per_ppb, 0), "ppmv?": (1000 * per_ppb, 0)}
    return {spelling: (scale * factor, 0) for spelling, (scale, _) in units.items()}


@dataclass(frozen=True)
class Column:
    names: str
    units: Units
    """The empty spelling is there only where a logger that states no unit can mean just one."""


COLUMNS: dict[QuantityName, Column] = {
    "pm25": Column("pm2d?5(cf1|atm|alt)?", _MASS | {"": (1, 0)}),
    "pm10": Column("pm10(d0)?(cf1|atm)?", _MASS | {"": (1, 0)}),
    "so2": Column("so2|sul(f|ph)urdioxide|二氧化硫", _gas(64.066)),
    "no2": Column("no2|nitrogendioxide|二氧化氮", _gas(46.006)),
    "o3": Column("o3|ozone|臭氧", _gas(47.997)),
    "co": Column("co|carbonmonoxide|一氧化碳", _gas(28.010, factor=1e-3)),
    "voc": Column("t?vocs?", {"ppmv?": (1, 0), "ppbv?": (1e-3, 0)}),
    "temperature": Column(
        "(air|ambient|outdoor|outside|drybulb)?(temp|temperature|temperatur)(air|out)?|airt|tair|ta|温度|气温",
        {
            "(deg|degrees?|o)?(c|celsius)": (1, 0),
            "(deg|degrees?|o)?(f|fahrenheit)": (5 / 9, -160 / 9),
            "k|kelvin": (1, -273.15),
        },
    ),
    "humidity": Column(
        "(air|outdoor|outside)?(rh|(rel|relative)?(hum|humidity))|湿度|相对湿度",
        {"|%(rh)?|pct|percent": (1, 0), "fraction": (100, 0)},
    ),
    "wind_speed": Column(
        "wind(speed|spd|velocity)?|ws|wspd|speed|风速",
        {
            "ms1?|mps|msec|met(er|re)s(per)?second": (1, 0),
            "kmh1?|kph|kmph|kmhr": (1 / 3.6, 0),
            "mph|miles(per)?hour": (0.44704, 0),
            "kn|kts?|knots?": (1852 / 3600, 0),
            "fpm|ftmin": (0.00508, 0),
            "fps|fts": (0.3048, 0),
        },
    ),
    "wind_direction": Column(
        "(wind|compasstrue|true)?(dir|direction)|wd|wdir|风向",
        {"|o|(deg|degrees?)?(true|t)?": (1, 0), "rad|radians": (180 / math.pi, 0)},
    ),
}

_POINTS = "n nne ne ene e ese se sse s ssw sw wsw w wnw nw nnw"
COMPASS = {point: 22.5 * index for index, point in enumerate(_POINTS.split())} | {"calm": math.nan, "vrb": math.nan}

TIME_NAMES = re.compile(
    "(formatted|local|utc)?(datetime|timestamp|time|date|dateandtime|epoch|unixtime|createdat|时间|日期|datum|zeit)"
    r"(local|(utc|gmt)\d*|s|ms|iso\d*)?"
)
STATION_NAMES = re.compile("(station|site|sensor|device|logger)(name|id)?|站点")

# How a reading was averaged, or which logger took it, says nothing about what it is.
_DECORATION = re.compile(r"\(LGR S/N.*|(?<![a-z])(avg|average|mean|smp|(s|d1|du)_wvt)(?![a-z])", re.IGNORECASE)


def conversion(quantity: QuantityName, unit: str) -> tuple[float, float] | None:
    units = COLUMNS[quantity].units
    return next((units[spelling] for spelling in units if re.fullmatch(spelling, squash(unit))), None)


def split_unit(header: str) -> tuple[str, str]:
    """What comes before the first bracket, and what is inside."""
    name, *bracketed = re.split(r"[(\[]", header, maxsplit=1)
    return name, "".join(bracketed).strip("()[] ")


def identify(header: str) -> tuple[QuantityName, str] | None:
    """The variable that a header names, and what it says of the unit, which may be unknown."""
    plain = _DECORATION.sub("", header)
    name, unit = split_unit(plain)
    whole, name = squash(plain), squash(name)
    for quantity, column in COLUMNS.items():
        if match := re.fullmatch(f"(?:{column.names})(?P<unit>{'|'.join(column.units)})", whole):
            return quantity, match["unit"]
        if re.fullmatch(column.names, name):
            return quantity, unit
    return None
