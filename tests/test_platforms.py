"""What Windows and Apple silicon do otherwise, played on any machine."""

import errno
import os
import subprocess
import sys
import threading
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner

from rag import Settings, SettingsError, StoreLockedError, Workbench
from rag.ingest.workers.parser_process import ParserProcess
from rag.models.embedder import _default_prefixes
from rag.models.model_cache import ModelFiles
from rag.models.torch_runtime import TorchModel
from rag.serve.cli import main
from tests.helpers.files import write
from tests.helpers.needs import ROOT

CLI = [sys.executable, "-c", "from rag.serve.cli import main; main()"]


def closed_pipe(*_, **__):
    raise OSError(errno.EINVAL, "Invalid argument")


def test_redirected_output_is_utf8_whatever_the_code_page(workbench):
    workbench.upload([("潮汐.txt", b"Ann sails.")])
    workbench.close()
    command = [*CLI, "--db", workbench.settings.store.path, "list"]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "潮汐.txt" in output.decode()


def test_a_closed_pipe_ends_a_command_quietly(demo_copy, monkeypatch):
    monkeypatch.setattr("click.echo", closed_pipe)
    result = CliRunner().invoke(main, ["--db", str(demo_copy), "list"])
    assert (result.exit_code, type(result.exception)) == (1, SystemExit)


def test_a_closed_pipe_to_a_parser_is_told_by_its_replies():
    parser = ParserProcess()
    parser.process.kill()
    parser._send = closed_pipe
    parser.send("anything")
    assert parser.replies.get(timeout=30) is None
    parser.end()


def test_a_locked_file_that_cannot_even_be_read_is_called_locked(demo_copy, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(errno.EACCES, "Permission denied")

    hold = f"import duckdb; held = duckdb.connect({str(demo_copy)!r}); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", hold], **pipes) as holder:
        holder.stdout.readline()
        settings = Settings.load(db=demo_copy)
        monkeypatch.setattr(Path, "open", refuse)
        with pytest.raises(StoreLockedError, match="open in another process"):
            Workbench(settings)
        holder.communicate(b"\n")


def test_a_model_path_may_have_backslashes(tmp_path):
    assert _default_prefixes(r"C:\models\e5-small-v2", {}) == ("query: ", "passage: ")
    assert _default_prefixes(r"C:\my-e5-trials\minilm", {}) == ("", "")
    named = Settings().embedding.replace(model=r"models\mine").model
    assert Path(named).is_absolute()
    with pytest.raises(SettingsError, match="single quotes"):
        Settings.load(write(tmp_path, "c.toml", '[embedding]\nmodel = "C:\\Users\\ann\\mine"'))


def test_make_looks_for_programs_where_windows_keeps_them():
    plan = subprocess.check_output(["make", "-Bn", "run", "OS=Windows_NT"], cwd=ROOT, text=True)
    assert ".venv/Scripts/streamlit run" in plan
    assert "/bin/" not in plan


def test_the_readme_states_the_range_of_python_that_the_package_does():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    first, beyond = (each.lstrip(">=<") for each in project["requires-python"].split(","))
    stated = f"Python {first} to 3.{int(beyond[2:]) - 1}"
    assert all(stated in (ROOT / name).read_text("utf-8") for name in ("README.md", "Makefile"))


@pytest.mark.parametrize(("device", "takes_turns"), [("mps", True), ("cpu", False)])
def test_on_metal_only_one_model_runs_at_a_time(tmp_path, device, takes_turns):
    (tmp_path / "model.safetensors").touch()
    one, other = (TorchModel(ModelFiles(str(tmp_path)), device, str) for _ in range(2))
    has_run = threading.Event()

    def run_other():
        with other.turn():
            has_run.set()

    with one.turn():
        threading.Thread(target=run_other).start()
        assert has_run.wait(0.3 if takes_turns else 30) != takes_turns
    assert has_run.wait(30)
