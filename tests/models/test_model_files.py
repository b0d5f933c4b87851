"""Revisions, and caches that hold only part of a model."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from rag import ModelMismatchError, ModelUnavailableError, Settings
from rag.core.config.settings import DEFAULT_EMBEDDER, MULTILINGUAL_EMBEDDER, EmbeddingSettings
from rag.models.embedder import TorchEmbedder, embedder_files
from rag.models.model_cache import ModelFiles
from rag.serve.monitoring.doctor import run_checks
from tests.helpers.files import query
from tests.helpers.needs import ROOT

ON_TORCH = EmbeddingSettings(device="cuda")  # only to name its files
NEWER = "f" * 40


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    """Switch to a cache of links to one model's files, and give that model's folder there."""

    def switch(settings):
        source = embedder_files(settings).folder()
        folder = tmp_path / "hub" / source.parents[1].name / "snapshots" / source.name
        shutil.copytree(source, folder, copy_function=lambda old, new: Path(new).symlink_to(old))
        shutil.copytree(source.parents[1] / "refs", folder.parents[1] / "refs")
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
        return folder

    return switch


def test_a_file_keeps_its_revision_when_the_cache_moves_on(own_cache, open_workbench):
    folder = own_cache(EmbeddingSettings())
    with open_workbench() as workbench:
        workbench.upload([("a.txt", b"Ann sails.")])
    shutil.copytree(folder, folder.with_name(NEWER), symlinks=True)
    (folder.parents[1] / "refs" / "main").write_text(NEWER)

    workbench = open_workbench()
    assert workbench._embedders.active().settings.revision == folder.name
    workbench.upload([("b.txt", b"Bo rows.")])
    assert workbench.stats().embedding.weights == f"Xenova/all-MiniLM-L6-v2@{folder.name}"
    workbench.reembed()
    assert workbench._embedders.active().settings.revision == NEWER
    assert workbench.stats().embedding.weights.endswith(NEWER)


def test_a_file_that_names_no_revision_takes_one_at_its_next_ingest(workbench):
    workbench.upload([("a.txt", b"Ann sails.")])
    weights = workbench.stats().embedding.weights
    with workbench._database.write() as cursor:
        cursor.execute("DELETE FROM preferences WHERE name LIKE 'revision%'")
    assert workbench.search("Ann").results
    workbench.upload([("b.txt", b"Bo rows.")])
    assert query(workbench, "SELECT detail FROM preferences WHERE name LIKE 'revision%'") == [
        (weights,)
    ]


def test_changed_weights_in_a_local_folder_are_not_mixed_in(open_workbench, tmp_path):
    folder = shutil.copytree(embedder_files(ON_TORCH).folder(), tmp_path / "mine")
    with open_workbench(embedding={"model": str(folder)}) as workbench:
        workbench.upload([("a.txt", b"Ann sails.")])
    with (folder / "model.safetensors").open("r+b") as weights:
        weights.seek(-4, 2)
        weights.write(np.float32(0.5).tobytes())
    workbench = open_workbench(embedding={"model": str(folder)})
    with pytest.raises(ModelMismatchError, match=r"have changed.*throughline reembed"):
        workbench.upload([("b.txt", b"Bo rows.")])
    workbench.reembed()
    assert workbench.upload([("b.txt", b"Bo rows.")]).ok


def test_a_half_filled_cache_is_completed_or_refused(own_cache, monkeypatch):
    folder = own_cache(ON_TORCH)
    assert embedder_files(ON_TORCH).on_disk() == folder
    for name in ("modules.json", "sentence_bert_config.json"):
        (folder / name).unlink()
    assert embedder_files(ON_TORCH).on_disk() is None
    with monkeypatch.context() as patch:
        patch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
        with pytest.raises(ModelUnavailableError, match=f"Cannot load.*{DEFAULT_EMBEDDER}"):
            TorchEmbedder(EmbeddingSettings())
    assert TorchEmbedder(EmbeddingSettings()).window == 254
    assert embedder_files(ON_TORCH).on_disk() == folder


def test_the_doctor_says_on_disk_only_of_the_weights_that_are_used(own_cache, workbench):
    def embedder(**changes):
        settings = workbench.settings.replace(embedding=changes)
        checks = run_checks(settings, workbench.stats, thorough=False)
        return next(each for each in checks if each.name == "embedder")

    folder = own_cache(EmbeddingSettings())
    (folder / "onnx" / "model.onnx").unlink(missing_ok=True)
    assert embedder().detail == "Xenova/all-MiniLM-L6-v2 is on disk"
    assert embedder(quantised=False).status == "warning"
    assert embedder(device="cuda").status == "warning"
    workbench.upload([("a.txt", b"Ann sails.")])
    assert embedder(quantised=False).status == "ok"  # the file has the 8-bit ones


def test_every_repository_that_may_be_downloaded_is_documented():
    sections = Settings().model_dump().values()
    names = {x for each in sections for key, x in each.items() if "model" in key and "/" in x}
    names |= {embedder_files(EmbeddingSettings()).name, MULTILINGUAL_EMBEDDER}
    manual = (ROOT / "docs" / "models.md").read_text(encoding="utf-8")
    assert len(names) >= 8
    assert [each for each in names if f"`{each}`" not in manual] == []


def test_a_folder_with_no_weights_is_not_on_disk(tmp_path):
    files = ModelFiles(str(tmp_path))
    assert files.on_disk() is None
    with pytest.raises(ModelUnavailableError, match="has no weights"):
        files.folder()
