import os

import pytest

from rag import NotFoundError, Profile
from rag.answer.result import REFUSAL
from tests.support.needs import missing

TWO_HOPS = "Where did the leader of Project Kestrel earn her doctorate?"


@pytest.fixture
def scripted(demo_copy, open_workbench, fake_ollama):
    return open_workbench(llm={"base_url": fake_ollama.url})


def test_without_ollama_each_hop_is_quoted_and_cited(demo):
    answer = demo.ask(TWO_HOPS)
    assert answer.layer == "quoted"
    assert "Ingrid Solvang leads the project. [1]" in answer.text
    assert "University of Nordvarre" in answer.text
    assert [s.passage.document for s in answer.sources] == [
        "projects/kestrel.md",
        "people/ingrid-solvang.md",
    ]
    for source in answer.sources:
        assert all(source.passage.text[start:end] in answer.text for start, end in source.quotes)
    assert "ollama pull granite4:micro-h" in answer.notes[0]


def test_the_prompt_and_the_times_are_stored_with_the_answer(scripted, fake_ollama):
    fake_ollama.pieces = ["Ingrid Solvang. [1]"]
    conversation = scripted.history.record(scripted.ask("Who leads Project Kestrel?"))
    [answer] = scripted.history.answers(conversation)
    assert list(answer.prompt) == fake_ollama.requests[-1]["messages"]
    assert list(answer.prompted) == [result.passage.id for result in answer.trace.results]
    assert set(answer.timings_ms) == {"gate", "model"}


def test_the_gate_refuses_before_the_model_is_asked(scripted, fake_ollama):
    answer = scripted.ask("What is the capital of Peru?")
    assert answer.text == "I don't have that information in my knowledge base."
    assert (answer.layer, answer.sources, fake_ollama.requests) == ("refused", (), [])
    assert answer.gate_score < answer.trace.profile.gate
    open_gate = scripted.ask("What is the capital of Peru?", mode="quote", profile=Profile(gate=0))
    assert (open_gate.layer, fake_ollama.requests) == ("quoted", [])


def test_an_empty_knowledge_base_refuses(workbench):
    answer = workbench.ask("Anything?")
    assert (answer.text, "is empty" in answer.notes[0]) == (REFUSAL, True)


def test_a_generated_answer_streams_from_numbered_sources(scripted, fake_ollama):
    fake_ollama.pieces, seen = ["At Nordvarre ", "[1] [2]."], []
    answer = scripted.ask(TWO_HOPS, on_text=seen.append)
    assert (answer.layer, answer.text, answer.notes) == ("generated", "At Nordvarre [1] [2].", ())
    assert seen[:2] == fake_ollama.pieces
    assert [source.cited for source in answer.sources] == [True, True, False, False, False]
    [request] = fake_ollama.requests
    assert request["options"]["num_ctx"] == 4096
    for source in answer.sources:
        assert (
            f"[{source.number}] {source.passage.text_in_context}"
            in request["messages"][1]["content"]
        )


@pytest.mark.parametrize(
    ("script", "layer", "note"),
    [
        ({"pieces": ["Nordvarre [9]"]}, "generated", "cited [9], which is not among its sources"),
        ({"pieces": ["Nordvarre"]}, "generated", "cited no source"),
        ({"pieces": ["Nord [1]"], "ending": "length"}, "generated", "cut off"),
        ({"pieces": [REFUSAL]}, "refused", "found no answer"),
        ({"pieces": ["Nord"], "ending": None}, "quoted", "stopped in the middle"),
        ({"pieces": []}, "quoted", "empty reply"),
        ({"status": 404}, "quoted", "ollama pull"),
        ({"status": 500}, "quoted", "scripted fault"),
    ],
)
def test_what_goes_wrong_with_the_model_is_said(scripted, fake_ollama, script, layer, note):
    vars(fake_ollama).update(script)
    answer = scripted.ask(TWO_HOPS)
    assert answer.layer == layer
    assert note in " ".join(answer.notes)


def test_passages_that_overflow_the_context_are_left_out(demo_copy, open_workbench, fake_ollama):
    fake_ollama.pieces = ["Nordvarre [1]"]
    workbench = open_workbench(llm={"base_url": fake_ollama.url, "num_ctx": 900})
    answer = workbench.ask(TWO_HOPS)
    assert 0 < len(answer.sources) < 5
    assert "did not fit llm.num_ctx" in answer.notes[0]


def test_a_proxy_is_never_used(scripted, fake_ollama, monkeypatch, dead_url):
    scripted.ask(TWO_HOPS, mode="quote")  # any download happens before the proxy is set
    fake_ollama.pieces = ["Nordvarre [1]"]
    monkeypatch.setenv("HTTP_PROXY", dead_url)
    assert scripted.ask(TWO_HOPS).layer == "generated"


def test_without_the_cross_encoder_there_is_still_an_answer(demo_copy, open_workbench, tmp_path):
    answer = open_workbench(cross_encoder={"model": str(tmp_path / "gone")}).ask(TWO_HOPS)
    assert (answer.layer, answer.gate_score) == ("quoted", None)
    assert "was not checked" in answer.notes[0]


def test_a_conversation_outlasts_a_restart(demo_copy, open_workbench):
    with open_workbench() as workbench:
        first = workbench.ask(TWO_HOPS)
        conversation = workbench.history.record(first)
        workbench.history.record(
            workbench.ask("What is the capital of Peru?"), conversation=conversation
        )
    workbench = open_workbench()
    assert [each.title for each in workbench.history.listing()] == [TWO_HOPS]
    stored, refused = workbench.history.answers(conversation)
    assert (stored.text, stored.sources) == (first.text, first.sources)
    assert (stored.trace.results, refused.layer) == (first.trace.results, "refused")
    with pytest.raises(NotFoundError):
        workbench.history.answers(conversation + 1)


def test_a_real_ollama_streams_an_answer(demo_copy, open_workbench):
    url, model = (os.environ.get(f"THROUGHLINE_TEST_OLLAMA_{name}") for name in ("URL", "MODEL"))
    if not (url and model):
        missing("set THROUGHLINE_TEST_OLLAMA_URL and _MODEL to test with Ollama, as .ci/run does")
    llm, pieces = {"base_url": url, "model": model, "temperature": 0, "max_tokens": 40}, []
    workbench = open_workbench(llm=llm, search={"top_k": 2})
    answer = workbench.ask("Who leads Project Kestrel?", on_text=pieces.append)
    assert answer.layer == "generated", answer.notes
    assert len(pieces) > 2
    assert "".join(pieces).strip() == answer.text
    assert "Solvang" in answer.text
