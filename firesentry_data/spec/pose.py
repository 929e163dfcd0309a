"""Where the camera was and how it pointed."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Pose:
    """One telemetry record. Angles are in degrees; whatever the record lacks is None."""

    time: datetime | None = None
    """On the aircraft's clock, which states no zone."""
    latitude: float | None = None
    longitude: float | None = None
    height: float | None = None
    """Metres above the take-off point."""
    gimbal_yaw: float | None = None
    """Clockwise from north."""
    gimbal_pitch: float | None = None
    """-90 is straight down."""
    gimbal_roll: float | None = None
    focal_length_35mm: float | None = None
    digital_zoom: float | None = None

    @property
    def magnification(self) -> float:
        return (self.focal_length_35mm or 1) * (self.digital_zoom or 1)
