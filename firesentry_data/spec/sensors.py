"""The paper's 11 environmental variables, and the mapping file that explains an unusual log."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from firesentry_data.spec.documents import Document

QuantityName = Literal[
    "pm25", "pm10", "so2", "no2", "o3", "co", "voc", "temperature", "humidity", "wind_speed", "wind_direction"
]


@dataclass(frozen=True)
class Quantity:
    """A reading outside `lowest` to `highest` is impossible. The limits allow for a station that the fire runs over."""

    units: str
    lowest: float
    highest: float


QUANTITIES: dict[QuantityName, Quantity] = {
    "pm25": Quantity("ug m-3", 0, 1e6),
    "pm10": Quantity("ug m-3", 0, 1e6),
    "so2": Quantity("ug m-3", 0, 1e6),
    "no2": Quantity("ug m-3", 0, 1e6),
    "o3": Quantity("ug m-3", 0, 1e5),
    "co": Quantity("mg m-3", 0, 1e5),
    "voc": Quantity("ppm", 0, 1e5),
    "temperature": Quantity("degC", -90, 200),
    "humidity": Quantity("%", 0, 100),
    "wind_speed": Quantity("m s-1", 0, 120),
    "wind_direction": Quantity("degree", 0, 360),
}


class SensorMapping(Document):
    """What cannot be read from the logs themselves. It applies to every log given with it."""

    columns: dict[Literal[QuantityName, "time", "station"], str | None] = Field(default_factory=dict)
    """The header of the column that holds each variable, or null to leave the variable out."""
    units: dict[QuantityName, str] = Field(default_factory=dict)
    """For columns that state no unit, or an unknown one."""
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    decimal: Literal[".", ","] | None = None
    timezone: str | None = None
    """The loggers' zone, where it is not the camera's."""
