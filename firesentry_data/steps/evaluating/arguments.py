"""The limits of the arguments that the forecasting steps share."""

from typing import Annotated

from pydantic import Field

from firesentry_data.spec.evaluation_options import MAX_LEADS, MAX_STEP_S
from firesentry_data.spec.options import MAX_MEMBERS
from firesentry_data.steps.arguments import Positive

Count = Annotated[int, Field(ge=1)]
Windows = Annotated[int, Field(ge=0)]
Step = Annotated[Positive, Field(le=MAX_STEP_S)]
Leads = Annotated[Count, Field(le=MAX_LEADS)]
Members = Annotated[Count, Field(le=MAX_MEMBERS)]
