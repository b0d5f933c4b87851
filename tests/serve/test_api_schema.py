import os
import subprocess
import sys
from pathlib import Path

from tests.helpers.api import serving
from tests.helpers.files import write


def test_schemathesis_finds_no_server_error(tmp_path, fake_ollama, monkeypatch):
    """For a longer search, set THROUGHLINE_TEST_FUZZ to a number of examples for each route."""
    monkeypatch.setattr(
        "rag.ingest.workers.ray_cluster.find_spec", lambda _: None
    )  # dial no made-up address
    examples = os.environ.get("THROUGHLINE_TEST_FUZZ")
    with serving(tmp_path / "kb.duckdb", llm={"base_url": fake_ollama.url}) as http:
        http.host.workbench().ingest(write(tmp_path, "a.txt", "Ann Lee leads Project Otter."))
        command = [
            *(
                Path(sys.executable).with_name("schemathesis"),
                "run",
                f"{http.base_url}openapi.json",
            ),
            "--checks=not_a_server_error,response_schema_conformance,content_type_conformance",
            "--phases=coverage,fuzzing" if examples else "--phases=fuzzing",
            f"--max-examples={examples or 3}",
            "--request-timeout=120",  # a request may have to load a model
            *("--seed=1", "--generation-database=none", "--suppress-health-check=all"),
            "--generation-with-security-parameters=false",  # a made-up key gets no further than 401
            "--exclude-operation-id=use_multilingual_models",  # it has nothing to vary
            "--exclude-operation-id=reembed",  # it would ask the model hub for each made-up name
        ]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert result.returncode == 0, result.stdout + result.stderr
        assert http.host.monitor.traffic().requests > 100
