"""Choices and defaults of `review` and `masks export`. Light, so that `--help` is quick."""

from typing import Literal

MaskFormat = Literal["png", "coco", "cvat"]

FIRE_LABEL, BACKGROUND_LABEL = "fire", "background"
FIRE_COLOUR = "#00b4ff"  # no infrared palette paints hot ground blue
REVIEWED_LAYER = "reviewed"
APPROVALS = 2
EVERY = 30
TIMEOUT_S = 300.0

URL_VARIABLE, ORG_VARIABLE = "CVAT_URL", "CVAT_ORG"
TOKEN_VARIABLE, USER_VARIABLE, PASSWORD_VARIABLE = "CVAT_ACCESS_TOKEN", "CVAT_USERNAME", "CVAT_PASSWORD"
