"""Things that some tests need and not every machine has."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PUBLIC_DATA = Path(os.environ.get("THROUGHLINE_TEST_DATA", ROOT.parent / "shared" / "data"))


def missing(reason):
    """Skip, except where the run promises that everything is installed."""
    if os.environ.get("THROUGHLINE_TEST_REQUIRE_ALL"):
        pytest.fail(reason)
    pytest.skip(reason)


def public(path):
    if not (PUBLIC_DATA / path).exists():
        missing(f"the public test data has no {path}; see docs/development.md")
    return PUBLIC_DATA / path


def real_ollama():
    """Give the `llm` settings of the real server."""
    url, model = (os.environ.get(f"THROUGHLINE_TEST_OLLAMA_{name}") for name in ("URL", "MODEL"))
    if not (url and model):
        missing("set THROUGHLINE_TEST_OLLAMA_URL and _MODEL to test with Ollama, as .ci/run does")
    return {"base_url": url, "model": model}
