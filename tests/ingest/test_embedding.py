import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from rag import ModelMismatchError, ModelUnavailableError, Settings, Workbench
from rag.core.config.settings import EmbeddingSettings
from rag.models.cross_encoder import _OnnxClassifier, _TorchClassifier
from rag.models.embedder import OnnxMiniLM, TorchEmbedder, load_embedder
from tests.helpers.files import found, query, write

E5 = "intfloat/e5-small-v2"


def test_onnx_gives_the_vectors_of_sentence_transformers():
    texts = ["Short.", "Größe und 数量 of the rotor.", "A long passage, cut at the window. " * 80]
    onnx, torch = OnnxMiniLM(EmbeddingSettings(quantised=False)), TorchEmbedder(EmbeddingSettings())
    assert (replace(onnx.model, weights=""), onnx.window) == (
        replace(torch.model, weights=""),
        torch.window,
    )
    assert np.allclose(onnx.embed_passages(texts), torch.embed_passages(texts), atol=1e-4)
    quantised = OnnxMiniLM(EmbeddingSettings(quantised=True)).embed_passages(texts)
    assert (quantised * onnx.embed_passages(texts)).sum(axis=1).min() > 0.97


@pytest.mark.parametrize(
    ("settings", "tolerance"), [(Settings().cross_encoder, 0.4), (Settings().entailment, 1e-4)]
)  # the first has 8-bit weights
def test_a_default_cross_encoder_gives_the_logits_of_sentence_transformers(settings, tolerance):
    pairs = [
        ("Who leads it?", "Ingrid leads it."),
        (" Größe und 数量 ²", "| Rotor | 18 m |\n\n“ﬁne” … 😀 "),
        ("A long passage, cut at the window. " * 80, "It is cut."),
    ]
    own, library = _OnnxClassifier(settings.model), _TorchClassifier(settings.model, "cpu")
    expected = np.vstack([library.logits([pair]) for pair in pairs])
    assert own.labels == library.labels
    assert np.allclose(own.logits(pairs), expected, atol=tolerance)
    assert np.allclose(own.logits(pairs[:2] * 9), np.tile(own.logits(pairs)[:2], (9, 1)), atol=1e-4)


def test_a_cache_that_cannot_be_written_is_named(tmp_path, monkeypatch):
    not_a_folder = write(tmp_path, "assets", "A file.")
    monkeypatch.setattr("huggingface_hub.utils._cache_assets.HF_ASSETS_CACHE", not_a_folder)
    with pytest.raises(ModelUnavailableError, match=r"Cannot convert.*HF_ASSETS_CACHE"):
        _OnnxClassifier(Settings().cross_encoder.model)


def test_by_default_neither_a_search_nor_a_question_needs_torch(demo_copy):
    _OnnxClassifier(Settings().cross_encoder.model)  # only converting it, once, needs torch
    script = f"""
import rag, sys
workbench = rag.Workbench(db={str(demo_copy)!r})
assert workbench.search("turbine").results
assert workbench.ask("What is the capital of Peru?").layer == "refused"
assert not {{"torch", "transformers", "streamlit"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_model_is_used_with_its_prefixes():
    own = load_embedder(EmbeddingSettings(model=E5))
    bare = load_embedder(EmbeddingSettings(model=E5, query_prefix="", passage_prefix=""))
    assert np.allclose(own.embed_query("tides"), bare.embed_query("query: tides"))
    assert np.allclose(own.embed_passages(["tides"]), bare.embed_passages(["passage: tides"]))
    assert own.window == bare.window - 2


def test_a_local_folder_works_with_the_prompts_that_it_states(tmp_path):
    model = TorchEmbedder(EmbeddingSettings())._model._model
    model.prompts = {"query": "find: ", "document": "text: "}
    model.save(str(tmp_path / "mine"), create_model_card=False)
    embedder = load_embedder(EmbeddingSettings(model=str(tmp_path / "mine")))
    assert (embedder.query_prefix, embedder.model.passage_prefix) == ("find: ", "text: ")


def test_a_missing_model_is_named(open_workbench, tmp_path):
    workbench = open_workbench(embedding={"model": str(tmp_path / "gone")})
    with pytest.raises(ModelUnavailableError, match="gone does not exist"):
        workbench.ingest(write(tmp_path, "a.txt", "Text."))


def test_another_model_is_refused_until_the_file_is_reembedded(open_workbench, tmp_path):
    with open_workbench() as workbench:
        workbench.ingest(
            [write(tmp_path, "a.txt", "Cats purr."), write(tmp_path, "b.txt", "Ships sail.")]
        )
    path = workbench.settings.store.path
    open_workbench(embedding={"model": "all-MiniLM-L6-v2"}).close()
    with pytest.raises(
        ModelMismatchError, match=r"all-MiniLM-L6-v2.*e5-small.*throughline reembed"
    ):
        open_workbench(embedding={"model": E5})

    with Workbench(
        Settings.load().replace(embedding={"model": E5}), db=path, any_model=True
    ) as own:
        own.reembed()
    with open_workbench(embedding={"model": E5}) as workbench:
        assert found(workbench.search("a boat at sea", profile="dense"))[0] == "b.txt"
        assert query(workbench, "SELECT name FROM embedding_models") == [(E5,)]
    with pytest.raises(ModelMismatchError):
        open_workbench()


def test_a_switch_leaves_the_old_vectors_in_use_and_resumes(holding, open_workbench, tmp_path):
    workbench, steps = holding(**{f"r{n}": f"Crate {n}." for n in range(70)}), []
    before = workbench.search("crate 7", profile="dense").results

    def stop_halfway(progress):
        if progress.fraction > 0.5:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        workbench.reembed(E5, on_progress=stop_halfway)
    workbench.close()
    workbench = open_workbench()
    assert workbench.search("crate 7", profile="dense").results == before
    workbench.ingest(write(tmp_path, "new.txt", "Ships sail."))
    workbench.delete("r3")
    workbench.reembed(E5, on_progress=steps.append)
    assert steps[1].fraction > 0.5
    workbench.close()
    workbench = open_workbench()  # the settings still name the model that it was switched from
    assert (workbench.stats().embedding_model, workbench.check().problems) == (E5, ())
    assert found(workbench.search("a boat at sea", profile="dense"))[0] == "new.txt"


def test_a_file_keeps_its_weights_until_it_is_embedded_again(open_workbench):
    def is_quantised(workbench):
        return workbench._embedders.active().model.is_quantised

    with open_workbench(embedding={"quantised": False}) as workbench:
        workbench.upload([("a.txt", b"Ann sails.")])
    workbench = open_workbench()
    assert not is_quantised(workbench)
    workbench.reembed()
    workbench.close()
    assert is_quantised(open_workbench(embedding={"quantised": False}))


def test_a_german_collection_is_offered_the_multilingual_models(open_workbench, monkeypatch):
    """Models that other tests download stand in for the two large ones."""
    monkeypatch.setattr("rag.ingest.multilingual.MULTILINGUAL_EMBEDDER", E5)
    workbench = open_workbench(cross_encoder={"multilingual_model": "/absent"})
    german = "Die Fähre legt jeden Morgen um sieben Uhr am alten Hafen ab und fährt zur Insel."
    workbench.upload([("a.txt", german.encode())], collection="hafen")
    workbench.upload([("b.txt", b"The ferry to the island leaves at nine.")], collection="port")
    with pytest.raises(ModelUnavailableError, match="/absent"):
        workbench.jobs.run(workbench.multilingual.choose(workbench.tasks))
    assert workbench.multilingual.wanted_by() == {"hafen": "de"}
    workbench.close()

    at_hand = {"multilingual_model": workbench.settings.cross_encoder.model}
    with open_workbench(cross_encoder=at_hand) as switching:
        switching.jobs.run(switching.multilingual.choose(switching.tasks))
    workbench = open_workbench(cross_encoder={"multilingual_model": "/absent"})
    assert (workbench.multilingual.wanted_by(), workbench.stats().embedding_model) == ({}, E5)
    in_german = workbench.ask("Wann legt die Fähre am Hafen ab?", collection="hafen", mode="quote")
    in_english = workbench.ask("When does the ferry leave?", collection="port", mode="quote")
    assert "/absent" in " ".join(in_german.notes)
    assert in_german.confidence == "low"
    assert in_english.notes == ()
