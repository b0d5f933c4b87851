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
        pytest.skip(f"the public test data has no {path}; see docs/development.md")
    return PUBLIC_DATA / path
