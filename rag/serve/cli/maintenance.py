"""The commands that look after the file as a whole, and its jobs."""

import sys
from pathlib import Path
from typing import get_args

import click

from rag.core.config.paths import located
from rag.core.config.settings import MULTILINGUAL_EMBEDDER, ExportFormat
from rag.core.jobs import Job
from rag.serve.cli.client import through_app
from rag.serve.cli.options import FILE, Globals, absolute, json_flag
from rag.serve.cli.terminal import ProgressLine, file_notes, print_reply, say, warn
from rag.serve.messages import library as m
from rag.text.humanize import format_bytes, pluralize, roughly

_JOB = click.IntRange(0, 2**62)


@click.command()
@click.option("--cancel", type=_JOB, metavar="ID", help="Stop a job.")
@click.option("--retry", type=_JOB, metavar="ID", help="Do what a job failed at or did not reach.")
@click.option("--password", help="With --retry: the password of protected PDF files.")
@click.option("--skip", multiple=True, metavar="PATH", help="With --retry: a file to give up on.")
@json_flag
@click.pass_obj
def jobs(
    app: Globals,
    cancel: int | None,
    retry: int | None,
    password: str | None,
    skip: tuple[str, ...],
    as_json: bool,
) -> None:
    """List the latest jobs, or cancel or retry one."""
    with app.connect() as service:
        if cancel is not None:
            found = [service.cancel_job(m.JobRequest(id=cancel))]
        elif retry is not None:
            found = [service.retry_job(m.RetryRequest(id=retry, password=password, skip=[*skip]))]
            warn(file_notes(service.job(m.JobRequest(id=retry)).files))
        else:
            found = service.jobs().jobs
    lines = "\n".join(map(_job_line, found)) or "There are no jobs."
    print_reply(m.JobsReply(jobs=found), as_json, lambda _: say(lines))
    sys.exit(1 if retry is not None and found[0].can_retry else 0)


@click.command()
@click.option("--model", metavar="NAME", help="By default, embedding.model of the settings.")
@click.option("--multilingual", is_flag=True, help="Use the models for other languages.")
@click.pass_obj
def reembed(app: Globals, model: str | None, multilingual: bool) -> None:
    """Switch the file to another embedding model. Run again, it resumes."""
    if model and multilingual:
        raise click.UsageError("Give --model or --multilingual, not both.")
    model = MULTILINGUAL_EMBEDDER if multilingual else model
    wanted = app.settings().embedding
    name = wanted.replace(model=model).model if model else wanted.model
    with app.connect(any_model=True) as service:
        request = m.ReembedRequest(model=name)
        job = service.use_multilingual_models() if multilingual else service.reembed(request)
    warn(filter(None, [job.message]))
    say(f"{app.settings().store.path} is embedded with {name}.")


@click.command()
@click.option("--repair", is_flag=True, help="Rebuild what is wrong.")
@json_flag
@click.pass_obj
def check(app: Globals, repair: bool, as_json: bool) -> None:
    """Verify the vectors, postings, mentions and edges against the chunks."""
    with app.connect(any_model=True, must_exist=True) as service:
        reply = service.check(m.CheckRequest(repair=repair))
    lines = [
        f"{p.count:>7,}  {p.name}. {'Repaired.' if p.repaired else p.remedy}"
        for p in reply.problems
    ]
    clean = f"Checked {pluralize(reply.chunks, 'chunk')}: no problems."
    print_reply(reply, as_json, lambda _: say("\n".join(lines) or clean))
    warn(reply.warnings)
    sys.exit(0 if reply.ok else 1)


@click.command()
@click.argument("file", type=FILE, required=False)
@json_flag
@click.pass_obj
def backup(app: Globals, file: Path | None, as_json: bool) -> None:
    """Back up to a new FILE, or to the backup folder."""
    with app.connect(any_model=True, must_exist=True) as service:
        made = service.backup(m.BackupRequest(file=absolute(file) if file else None))
    print_reply(
        made, as_json, lambda _: say(f"Backed up to {made.path} ({format_bytes(made.size)}).")
    )


@click.command()
@click.argument("file", type=FILE, required=False)
@json_flag
@click.pass_obj
def restore(app: Globals, file: Path | None, as_json: bool) -> None:
    """Go back to a backup. The file that it replaces is kept beside it."""
    from rag.maintenance.backups import backup_folder, list_backups
    from store.maintenance import backups

    settings = app.settings()
    if file is None:
        known = "\n".join(str(each.path) for each in list_backups(settings))
        listing = f"These are the latest first:\n{known}" if known else ""
        raise click.UsageError(
            f"Name a backup. {listing or f'{backup_folder(settings)} has none.'}"
        )
    with through_app(settings, ProgressLine(), warn) as service:
        if service is not None:
            reply = service.restore(m.RestoreRequest(file=absolute(file)))
        else:  # without opening the file, which may be too damaged for that
            reply = m.RestoreReply(replaced=backups.restore(settings.store.path, located(file)))
    kept = f" The file that it replaced is kept as {reply.replaced}." if reply.replaced else ""
    print_reply(reply, as_json, lambda _: say(f"Restored {file}.{kept}"))


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--format", "form", type=click.Choice(get_args(ExportFormat)), default="jsonl")
@json_flag
@click.pass_obj
def export(app: Globals, folder: Path, form: ExportFormat, as_json: bool) -> None:
    """Write documents, chunks, the graph and conversations to a new FOLDER."""
    with app.connect(any_model=True, must_exist=True) as service:
        reply = service.export(m.ExportRequest(folder=absolute(folder), format=form))
    lines = (f"{folder / name}  {pluralize(rows, 'row')}" for name, rows in reply.files.items())
    print_reply(reply, as_json, lambda _: say("\n".join(lines)))


def _job_line(job: Job) -> str:
    details = [f"{job.done} of {job.items}"] if job.items else []
    if job.failed:
        details.append(f"{job.failed} not wholly read")
    if job.progress:
        details.append(f"{job.progress.fraction:.0%}")
    if job.seconds_left:
        details.append(f"about {roughly(job.seconds_left)} left")
    start = f"{job.id:<8}{job.state:<11}{job.created_at:%Y-%m-%d %H:%M}  {job.title}"
    return f"{start}  {', '.join(details)}  {job.message}".rstrip()


COMMANDS = (jobs, reembed, check, backup, restore, export)
