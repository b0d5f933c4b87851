"""How replies look in a terminal. Results go to standard output, all else to standard error."""

import errno
import io
import json
import re
import shutil
import sys
import textwrap
import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import click
from pydantic_core import to_jsonable_python

from rag.core.documents import Progress, context_of
from rag.ingest.report import FileReport
from rag.retrieve.trace import expansion_notes
from rag.serve import messages as m
from rag.text.humanize import excerpt, list_some, pluralize
from rag.text.prices import price_of

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # a document must not steer the terminal
_SHOWN_METRICS = ("recall@2", "recall@5", "all_found@5", "precision@5", "mrr", "ndcg@10")
_SECONDS_BETWEEN_LINES = 5


def write_utf8() -> None:
    """Make the output UTF-8. Redirected on Windows it would be cp1252, which lacks most letters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding="utf-8", errors=stream.errors)


def say(text: str = "") -> None:
    """Print a result."""
    _clear_progress()
    try:
        click.echo(_CONTROL.sub("", text))
    except OSError as error:
        if error.errno == errno.EINVAL:  # a closed pipe on Windows; click ends quietly on EPIPE
            raise BrokenPipeError(errno.EPIPE, error.strerror) from None
        raise


def print_reply(reply: Any, as_json: bool, show_plainly: Callable[[Any], None]) -> None:
    """Print a reply as JSON, or for people."""
    if as_json:
        say(json.dumps(to_jsonable_python(reply)))
    else:
        show_plainly(reply)


def warn(warnings: Iterable[str]) -> None:
    """Print warnings."""
    for warning in warnings:
        _clear_progress()
        click.echo(_CONTROL.sub("", warning), err=True)


class ProgressLine:
    """Shows progress on one line of a terminal, or as a line every few seconds in a log."""

    def __init__(self) -> None:
        self._shown_at = -float(_SECONDS_BETWEEN_LINES)

    def __call__(self, progress: Progress) -> None:
        """Show how far the work has come."""
        line = _CONTROL.sub("", f"{progress.fraction:4.0%} {progress.message}")
        if sys.stderr.isatty():
            click.echo(
                f"\r\x1b[K{line[: shutil.get_terminal_size().columns - 1]}", nl=False, err=True
            )
        elif time.monotonic() - self._shown_at >= _SECONDS_BETWEEN_LINES:
            self._shown_at = time.monotonic()
            click.echo(line, err=True)


def show_search(reply: m.SearchReply) -> None:
    """Print each result with its reasons."""
    warn([reply.scope.in_words] if reply.scope else [])
    warn(expansion_notes(reply.ladder, reply.expansion))
    warn(f"Detected: {each}" for each in reply.detected if each.kind != "unknown")
    for rank, result in enumerate(reply.results, start=1):
        shares = " + ".join(f"{name} {share:.2f}" for name, share in result.score_parts.items())
        cosine = f"; cosine {result.cosine:.2f} ({result.confidence})" if result.confidence else ""
        via = f"; via {' > '.join(result.path)}" if result.path else ""
        say(f"{rank}. {place_of(result)}\n   {result.score:.2f} = {shares}{cosine}{via}")
        if result.record_id:
            price = f", {text}" if (text := price_of(result.metadata)) else ""
            say(f"   {result.kind}, in {result.collection}, {result.language}{price}")
        if result.rules:
            say(f"   Rules: {', '.join(f'{r.rule} {r.amount:+.2f}' for r in result.rules)}")
        if result.also_in:
            say(f"   Also in {list_some(result.also_in)}")
        say(textwrap.indent(textwrap.fill(excerpt(result.text, 280), 96), "   ") + "\n")
    if not reply.results:
        warn(["Nothing was found."])


def show_evaluation(reply: m.EvaluateReply) -> None:
    """Print the main metrics, overall and for each lane alone."""
    say(f"{reply.questions} questions".ljust(16) + "".join(f"{n:>13}" for n in _SHOWN_METRICS))
    rows = {"profile": reply.metrics} | {f"{name} alone": row for name, row in reply.lanes.items()}
    for name, metrics in rows.items():
        say(name.ljust(16) + "".join(f"{metrics[metric]:>13.3f}" for metric in _SHOWN_METRICS))
    if latency := reply.latency_ms.get("search"):
        say("\nSearch time: " + ", ".join(f"{name} {ms:.0f} ms" for name, ms in latency.items()))
    if compared := reply.comparison:
        wins, losses = len(compared.wins), len(compared.losses)
        say(f"{reply.verdict} Better on {pluralize(wins, 'question')}, worse on {losses}.")


def show_tuning(reply: m.TuneReply) -> None:
    """Print what tuning changed, and what that gained."""
    for line in change_lines(reply.changes):
        say(line)
    for name, part in (("Tuned on", reply.tuned_on), ("Held out", reply.held_out)):
        scores = f"{part.metric} {part.before:.3f} -> {part.after:.3f}"
        say(f"{name} {part.questions} questions: {scores}")
    say(reply.verdict)
    if reply.saved:
        say(f"Saved as the profile {reply.saved}.")
    elif reply.changes and not reply.held_out.within_noise:
        say("To keep it, run this again with --save NAME.")


def show_profiles(reply: m.ProfilesReply) -> None:
    """Print a line for each profile."""
    for name, profile in reply.profiles.items():
        changes = profile.changes_from(reply.profiles["default"]).items()
        settings = " ".join(f"{key}={_setting(new)}" for key, (_, new) in changes)
        say(f"{name:<15} {settings}".rstrip())


def change_lines(changes: Mapping[str, tuple[Any, Any]]) -> list[str]:
    """Give a line for each setting that changes."""
    return [f"{name:<15} {_setting(a)} -> {_setting(b)}" for name, (a, b) in changes.items()]


def _setting(value: Any) -> str:
    """Write a value as config.toml would, but a word without its quotes."""
    is_word = isinstance(value, str) and value.isidentifier()
    return value if is_word else json.dumps(to_jsonable_python(value), ensure_ascii=False)


def file_notes(files: Iterable[FileReport]) -> list[str]:
    """Give what an ingest has to say of each file."""
    return [
        file.message if file.status in ("failed", "skipped") else f"{file.path}: {file.message}"
        for file in files
        if file.message and file.status != "gone"
    ]


def place_of(passage: m.Located) -> str:
    """Say where a passage stands."""
    page = f", page {passage.page}" if passage.page else ""
    context = context_of(passage.title, passage.headings)
    return f"{passage.document}{page}" + (f" ({context})" if context else "")


def _clear_progress() -> None:
    if sys.stderr.isatty():
        click.echo("\r\x1b[K", nl=False, err=True)
