"""The log: a line of JSON for each record, on standard error."""

import json
import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from rag.core.config.server import LogSettings
from rag.core.errors import ThroughlineError
from rag.serve.monitoring.events import CURRENT


class _JsonFormatter(logging.Formatter):
    """Logs only an exception's type and place by default: its message may quote a document."""

    def __init__(self, *, with_text: bool) -> None:
        super().__init__()
        self._with_text = with_text

    def format(self, record: logging.LogRecord) -> str:
        arguments = tuple(map(self._redacted, record.args or ()))
        line = {
            "time": datetime.fromtimestamp(record.created)
            .astimezone()
            .isoformat("T", "milliseconds"),
            "level": record.levelname.lower(),
            "message": str(record.msg) % arguments if arguments else str(record.msg),
            **({"request_id": event.id} if (event := CURRENT.get()) else {}),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            frames = traceback.extract_tb(error.__traceback__)
            line["fault"] = str(self._redacted(error))
            line["traceback"] = [f"{f.filename}:{f.lineno} in {f.name}" for f in frames]
        return json.dumps(line)

    def _redacted(self, value: object) -> object:
        if not isinstance(value, BaseException) or isinstance(value, ThroughlineError):
            return value
        return repr(value) if self._with_text else type(value).__name__


@contextmanager
def log_as_json(settings: LogSettings) -> Iterator[None]:
    """Send Throughline's own records to standard error while a block runs."""
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter(with_text=settings.text))
    loggers = [logging.getLogger(name) for name in ("rag", "store", "pages")]
    for logger in loggers:
        logger.addHandler(handler)
        logger.setLevel(settings.level.upper())
        logger.propagate = False
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeHandler(handler)
            logger.setLevel(logging.NOTSET)
            logger.propagate = True
