"""Times are stored and compared as local ones. JSON has them with their offset from UTC."""

from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, PlainSerializer

Moment = Annotated[
    datetime,
    AfterValidator(lambda time: time.astimezone().replace(tzinfo=None)),
    PlainSerializer(lambda time: time.astimezone(), datetime, when_used="json"),
]
