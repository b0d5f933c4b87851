"""The commands that ask questions and read conversations."""

import sys
from pathlib import Path
from threading import Event
from typing import Literal, get_args

import click

from rag.answer.render import LAYERS
from rag.answer.result import Mode
from rag.serve.cli import batch
from rag.serve.cli.options import (
    FILE,
    Globals,
    as_request,
    json_flag,
    queries_file,
    read_bytes,
    scoped,
    write_new,
)
from rag.serve.cli.terminal import place_of, print_reply, say, warn
from rag.serve.messages import chat as m
from rag.text.encoding import clean
from rag.text.humanize import excerpt, pluralize


def _id_or_new(_: click.Context, __: click.Parameter, given: str | None) -> int | str | None:
    if given not in (None, "new") and not str(given).isdecimal():
        raise click.BadParameter("give a number from `throughline conversations`, or new")
    return int(given) if given and given.isdecimal() else given


@click.command()
@click.argument("question", required=False)
@click.option("--mode", type=click.Choice(get_args(Mode)), default="answer", help="How to reply.")
@click.option(
    "--conversation", metavar="ID|new", callback=_id_or_new, help="Follow on in it, and be stored."
)
@click.option("--reply-in", metavar="CODE", help="Reply in this language, such as de.")
@click.option("--model", metavar="NAME", help="Use this LLM.")
@click.option(
    "--image",
    type=FILE,
    callback=lambda *given: given[2] and read_bytes(given[2]),
    help="Send it too.",
)
@scoped
@queries_file
@json_flag
@click.pass_obj
@as_request(m.AnswerOptions)
def ask(
    app: Globals,
    request: m.AnswerOptions,
    question: str | None,
    queries: Path | None,
    as_json: bool,
) -> None:
    """Answer a question with checked citations."""
    if (question is None) == (queries is None) or (queries and not as_json):
        raise click.UsageError("Give a QUESTION, or both --queries and --json.")
    with app.connect() as service:
        if question is not None:
            asked = m.AskRequest(question=clean(question), **dict(request))
            # Streamed, so that a running app stops its model on Ctrl-C.
            reply = service.chat(asked, on_text=lambda _: None, stop=Event())
            print_reply(reply, as_json, _show_answer)
            warn(reply.warnings)
        elif queries:
            sys.exit(0 if batch.answer_all(service, queries, request) else 1)


@click.command()
@click.argument("text", required=False, default="")
@json_flag
@click.pass_obj
def conversations(app: Globals, text: str, as_json: bool) -> None:
    """List the stored conversations, or those that have each word of TEXT."""
    with app.connect() as service:
        reply = service.conversations(m.ConversationsRequest(text=clean(text)))
    print_reply(reply, as_json, _show_conversations)


@click.command()
@click.argument("conversation", type=int)
@click.argument("file", type=FILE, required=False)
@click.pass_obj
def transcript(app: Globals, conversation: int, file: Path | None) -> None:
    """Print a conversation with its sources, or write it to a new .md or .pdf FILE."""
    if file and file.suffix.lower() not in (".md", ".pdf"):
        raise click.UsageError("FILE should end in .md or .pdf.")
    to: Literal["md", "pdf"] = "pdf" if file and file.suffix.lower() == ".pdf" else "md"
    with app.connect() as service:
        content = service.transcript(
            m.TranscriptRequest(conversation=conversation, format=to)
        ).content
    write_new(file, content) if file else say(content.decode().rstrip())


def _show_answer(reply: m.AskReply) -> None:
    warn(f"Understood as: {each}" for each in reply.understood)
    warn(scope.in_words for scope in reply.scopes)
    say(reply.answer)
    if reply.sources or reply.near_misses:
        say()
    for source in reply.sources:
        say(f"[{source.number}] {place_of(source)}{'' if source.cited else ', not cited'}")
    for each in reply.media:
        say(f"With [{each.source}]: {each.address}")
    if reply.layer not in ("generated", "computed", "quoted", "refused"):
        warn([LAYERS[reply.layer]])
    for miss in reply.near_misses:
        say(f"Near miss, at {miss.score:.3f}: {place_of(miss)}")
    if reply.confidence:
        warn([f"Confidence: {reply.confidence}."])
    if reply.claims and reply.faithfulness is not None:
        say(f"\nFaithfulness {reply.faithfulness:.2f}")
    warn(f"“{excerpt(each.text, 60)}” {each.reason}" for each in reply.claims if each.reason)
    if reply.conversation is not None:
        warn([f"To follow on, pass --conversation {reply.conversation}"])


def _show_conversations(reply: m.ConversationsReply) -> None:
    for each in reply.conversations:
        labels = [*each.tags, *([pluralize(each.flags, "flag")] if each.flags else [])]
        tail = f"  ({', '.join(labels)})" if labels else ""
        say(f"{each.id:<8}{each.started_at:%Y-%m-%d %H:%M}  {excerpt(each.title, 70)}{tail}")
    if not reply.conversations:
        warn(["No conversation was found."])


COMMANDS = (ask, conversations, transcript)
