import os
import shutil
import socket
import tempfile
from contextlib import ExitStack

import pytest
from hypothesis import settings

from rag import Settings, Workbench
from rag.core.config.paths import DEMO_FOLDER
from rag.models.llm import chat_model, privacy
from rag.models.llm.circuit_breaker import circuit_breaker_for
from tests.helpers import memory, merchants
from tests.helpers.files import write_records
from tests.helpers.look_alikes import SHELF
from tests.helpers.servers import FakeOllama

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """Set up, before the workers start, what they inherit."""
    if not hasattr(config, "workerinput"):
        folder = tempfile.TemporaryDirectory(prefix="throughline-memory-")
        config.add_cleanup(folder.cleanup)
        os.environ[memory.VARIABLE] = folder.name
    memory.remember_model_outputs()


@pytest.fixture(scope="session", autouse=True)
def dead_url(tmp_path_factory):
    """Keep the user's settings, Ollama and the platforms out: this address refuses connections."""
    with pytest.MonkeyPatch.context() as patch, socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        for name in [
            name for name in os.environ if name.startswith("THROUGHLINE_") and "__" in name
        ]:
            patch.delenv(name)
        config = tmp_path_factory.mktemp("config") / "config.toml"
        apis = "line.api line.data_api facebook.api instagram.api instagram.token_api"
        platforms = "".join(f'{each} = "{url}"\n' for each in apis.split())
        config.write_text(
            f'{platforms}[llm]\nbase_url = "{url}"\n[store]\npath = "default.duckdb"\n'
        )
        patch.setenv("THROUGHLINE_CONFIG", str(config))
        yield url


@pytest.fixture
def open_workbench(tmp_path):
    """Open a file in the test's folder, with sections of settings as keyword arguments."""
    with ExitStack() as stack:

        def opener(name="kb.duckdb", **changes):
            chosen = Settings.load(db=tmp_path / name).replace(**changes)
            return stack.enter_context(Workbench(chosen))

        yield opener


@pytest.fixture
def workbench(open_workbench):
    return open_workbench()


@pytest.fixture
def holding(workbench, tmp_path):
    """Ingest records given as id=text or id=(title, text), and return the workbench."""

    def ingest(**records):
        pairs = {
            id_: ("", each) if isinstance(each, str) else each for id_, each in records.items()
        }
        assert workbench.ingest(write_records(tmp_path, pairs)).ok
        return workbench

    return ingest


@pytest.fixture(scope="session")
def demo_file(tmp_path_factory, dead_url):
    path = tmp_path_factory.mktemp("demo") / "demo.duckdb"
    with Workbench(db=path) as workbench:
        assert workbench.ingest(DEMO_FOLDER / "documents", collection="demo").ok
    return path


@pytest.fixture
def demo_copy(demo_file, tmp_path):
    """The demo's database, where `open_workbench` looks by default."""
    return shutil.copy(demo_file, tmp_path / "kb.duckdb")


@pytest.fixture(scope="session")
def demo(demo_file, tmp_path_factory):
    """The demo, open, for tests that change nothing."""
    with Workbench(db=shutil.copy(demo_file, tmp_path_factory.mktemp("shared"))) as workbench:
        yield workbench


@pytest.fixture
def fake_ollama():
    with FakeOllama() as server:
        yield server
        server.go_on.set()
        server.shutdown()


@pytest.fixture
def scripted(demo_copy, open_workbench, fake_ollama):
    """The demo, with a model that says what the test tells it to."""
    return open_workbench(llm={"base_url": fake_ollama.url})


@pytest.fixture(autouse=True)
def _nothing_known_of_servers():
    """A new stand-in may get the port of an earlier one."""
    for known in (circuit_breaker_for, chat_model._facts, privacy._forwarded):
        known.cache_clear()
    chat_model._always_thinks.clear()
    privacy._last_used.clear()


@pytest.fixture(scope="session")
def look_alikes_file(tmp_path_factory, dead_url):
    path = tmp_path_factory.mktemp("look-alikes") / "kb.duckdb"
    with Workbench(db=path) as workbench:
        assert workbench.upload([(name, text.encode()) for name, text in SHELF.items()]).ok
    return path


@pytest.fixture
def look_alikes(look_alikes_file, open_workbench, tmp_path):
    """Four contracts, three annual reports and two editions of a policy, with no LLM."""
    shutil.copy(look_alikes_file, tmp_path / "kb.duckdb")
    return open_workbench(llm={"model": ""})


@pytest.fixture(scope="session")
def two_merchants(tmp_path_factory, dead_url):
    """The file, which a test copies with its key file, and the keys."""
    path = tmp_path_factory.mktemp("merchants") / "kb.duckdb"
    return path, merchants.build(path)
