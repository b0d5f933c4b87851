"""The commands for gaps, conflicts, topic summaries and handoffs."""

import sys
from typing import Any, get_args

import click

from rag.core.review import CAUSES, Ruling
from rag.serve.cli.options import Globals, as_request, json_flag
from rag.serve.cli.terminal import print_reply, say, warn
from rag.serve.messages import review as m
from rag.text.encoding import clean
from rag.text.humanize import excerpt

_ID = click.IntRange(0, 2**63 - 1)
_id = click.argument("id_", metavar="ID", type=_ID)


@click.group()
def review() -> None:
    """See and settle gaps, conflicts and handoffs."""


@review.command()
@json_flag
@click.pass_obj
def gaps(app: Globals, as_json: bool) -> None:
    """List the questions that went unanswered, most often asked first."""
    with app.connect() as service:
        print_reply(service.gaps(), as_json, _show_gaps)


@review.command()
@click.argument("id", type=_ID)
@click.argument("text", type=clean)
@click.option("--question", help="The entry's question; by default the gap's commonest wording.")
@click.option("--collection", metavar="NAME", help="Where to put the entry.")
@click.option("--image", "images", multiple=True, metavar="URL", help="An image to attach.")
@click.option("--link", "links", multiple=True, metavar="URL", help="A link to attach.")
@click.pass_obj
@as_request(m.AnswerGapRequest)
def answer(app: Globals, request: m.AnswerGapRequest) -> None:
    """Close a gap with an FAQ entry."""
    with app.connect() as service:
        reply = service.answer_gap(request)
    say(f"Saved as {reply.record_id}.")


@review.command()
@_id
@json_flag
@click.pass_obj
def rerun(app: Globals, id_: int, as_json: bool) -> None:
    """Ask a gap's questions again. If it stays open, exit 1."""
    with app.connect() as service:
        reply = service.rerun_gap(m.ItemRequest(id=id_))
    print_reply(reply, as_json, lambda _: say(reply.reply.answer))
    warn(["The gap is closed." if reply.closed else "The gap is still open."])
    sys.exit(0 if reply.closed else 1)


@review.command()
@_id
@click.pass_obj
def dismiss(app: Globals, id_: int) -> None:
    """Close a gap with no answer."""
    with app.connect() as service:
        service.dismiss_gap(m.ItemRequest(id=id_))


@review.command()
@click.option("--model", metavar="NAME", help='Use this LLM; "" for none.')
@json_flag
@click.pass_obj
def run(app: Globals, model: str | None, as_json: bool) -> None:
    """Look for conflicts, and refresh the topic summaries."""
    with app.connect() as service:
        print_reply(service.review(m.ReviewRequest(model=model)), as_json, _show_conflicts)


@review.command()
@json_flag
@click.pass_obj
def conflicts(app: Globals, as_json: bool) -> None:
    """List the passages that disagree."""
    with app.connect() as service:
        print_reply(service.conflicts(), as_json, _show_conflicts)


@review.command()
@_id
@click.argument("ruling", type=click.Choice([*get_args(Ruling), "open"]))
@click.pass_obj
def rule(app: Globals, id_: int, ruling: Any) -> None:
    """Say which side of a conflict prevails, that both hold, or that it is open again."""
    with app.connect() as service:
        service.rule_conflict(m.RulingRequest(id=id_, ruling=None if ruling == "open" else ruling))


@review.command()
@json_flag
@click.pass_obj
def topics(app: Globals, as_json: bool) -> None:
    """Print the topic summaries."""
    with app.connect() as service:
        reply = service.topics()
    texts = (f"{each.title} (in {each.collection})\n{each.text}" for each in reply.topics)
    print_reply(reply, as_json, lambda _: say("\n\n".join(texts) or "There are no summaries."))


@review.command()
@json_flag
@click.pass_obj
def handoffs(app: Globals, as_json: bool) -> None:
    """List the conversations that wait for a person."""
    with app.connect() as service:
        reply = service.handoffs()
    texts = (
        f"{each.id}: conversation {each.conversation}, {each.created_at:%Y-%m-%d %H:%M}\n"
        f"{each.summary}"
        for each in reply.handoffs
    )
    print_reply(reply, as_json, lambda _: say("\n\n".join(texts) or "Nobody is waiting."))


@review.command()
@_id
@click.argument("text", required=False)
@click.option("--resume", is_flag=True, help="Let the assistant answer again.")
@click.pass_obj
def reply(app: Globals, id_: int, text: str | None, resume: bool) -> None:
    """Reply to a handoff as a person."""
    if text is None and not resume:
        raise click.UsageError("Give a TEXT, or --resume, or both.")
    with app.connect() as service:
        if text is None:
            service.resume_handoff(m.ItemRequest(id=id_))
        else:
            service.reply_handoff(m.PersonRequest(id=id_, text=clean(text), resume=resume))


def _show_gaps(reply: m.GapsReply) -> None:
    for gap in reply.gaps:
        causes = ", ".join(CAUSES[cause] for cause in gap.causes)
        say(f"{gap.id:<8}{gap.count:>4}x  {excerpt(gap.question, 90)}  ({causes})")
    warn([] if reply.gaps else ["There are no open gaps."])


def _show_conflicts(reply: m.ConflictsReply) -> None:
    for each in reply.conflicts:
        say(f"{each.id}: {each.reason} ({f'ruling: {each.ruling}' if each.ruling else 'open'})")
        for name, side in (("first", each.first), ("second", each.second)):
            say(f"  {name:<8}{side.document}: {excerpt(side.sentence, 200)}")
    say(f"Passages: {', '.join(f'{n:,} {state}' for state, n in reply.states.items()) or 'none'}.")


COMMANDS = (review,)
