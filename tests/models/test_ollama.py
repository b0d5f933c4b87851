"""The real Ollama server, and its faults from a stand-in."""

import threading
from itertools import count

import pytest

from rag import ModelUnavailableError, Settings
from rag.answer.translations import REFUSAL
from rag.models.llm import Llm
from rag.models.llm.circuit_breaker import CircuitBreaker
from tests.helpers.needs import real_ollama

QUESTION = "Who leads Project Kestrel?"
HELLO = [{"role": "user", "content": "Hello"}]


class Waits(threading.Event):
    """Notes how long it is asked to wait, and does not."""

    def __init__(self):
        super().__init__()
        self.seconds = []

    def wait(self, timeout=None):
        self.seconds.append(timeout)
        return False


@pytest.mark.parametrize(
    ("script", "layer", "note", "calls"),
    [
        ({"pieces": ["Ingrid [1]"], "ending": "length"}, "generated", "cut off", 1),
        ({"pieces": [REFUSAL]}, "refused", "found no answer", 1),
        ({"pieces": ["Ing"], "ending": None}, "quoted", "stopped in the middle", 1),
        ({"pieces": []}, "quoted", "empty reply", 1),
        ({"status": 404}, "quoted", "ollama pull", 1),
        ({"status": 400}, "quoted", "scripted fault", 1),
        ({"status": 500}, "quoted", "scripted fault", 2),
        ({"statuses": [503], "pieces": ["Ingrid Solvang [1]"]}, "generated", "", 2),
    ],
)
def test_a_fault_is_said_and_the_turn_is_kept(scripted, fake_ollama, script, layer, note, calls):
    vars(fake_ollama).update(script)
    conversation = scripted.history.start()
    scripted.ask(QUESTION, conversation=conversation)
    [answer] = scripted.history.answers(conversation)
    assert (answer.layer, len(fake_ollama.requests)) == (layer, calls)
    assert note in " ".join(answer.notes)
    assert layer != "quoted" or "Ingrid Solvang" in answer.text


def test_a_silent_server_times_out(scripted, fake_ollama):
    fake_ollama.pieces, fake_ollama.pause_at = ["Ingrid", " Solvang"], 1
    answer = scripted.ask(QUESTION, settings={"llm": {"timeout": 0.2}})
    assert answer.layer == "quoted"
    assert "sent nothing for 0.2 s" in answer.notes[0]


def test_a_stop_keeps_and_checks_what_was_written(scripted, fake_ollama):
    fake_ollama.pieces, fake_ollama.pause_at = ["Ingrid Solvang leads it [1].", " More."], 1
    stop = threading.Event()
    answer = scripted.ask(QUESTION, on_text=lambda _: stop.set(), stop=stop)
    assert (answer.text, answer.faithfulness) == ("Ingrid Solvang leads it. [1]", 1)
    assert answer.notes == ("Stopped before the end.",)


def test_background_work_retries_after_1_2_and_4_seconds_and_then_the_breaker_opens(fake_ollama):
    fake_ollama.status, waits = 500, Waits()
    llm = Llm(Settings().llm.replace(base_url=fake_ollama.url), stop=waits)
    with pytest.raises(ModelUnavailableError, match="scripted fault"):
        llm.reply(HELLO)
    assert (waits.seconds, len(fake_ollama.requests)) == ([1, 2, 4], 4)
    with pytest.raises(ModelUnavailableError, match="not tried for"):
        llm.reply(HELLO)
    assert len(fake_ollama.requests) == 4


def test_the_breaker_needs_over_half_of_a_minutes_calls_and_closes_after_30_seconds():
    now = [0.0]
    breaker = CircuitBreaker(lambda: now[0])
    for failure in ("down", "down", "down"):
        breaker.note(failure)
    now[0] = 61
    for failure in ("", "", "down", "down"):
        breaker.note(failure)
    breaker.admit()
    breaker.note("down")
    now[0] += 29
    with pytest.raises(ModelUnavailableError, match="down"):
        breaker.admit()
    now[0] += 1
    breaker.admit()


def test_a_turn_tells_of_an_open_breaker_once(scripted, monkeypatch):
    breaker = CircuitBreaker(count().__next__)  # a second passes at each look
    for _ in range(4):
        breaker.note("down")
    monkeypatch.setattr("rag.models.llm.chat_model.circuit_breaker_for", lambda _: breaker)
    answer = scripted.ask("Who leads Project Kestrel, and who makes its blades?")
    assert sum("not tried for" in note for note in answer.notes) == 1


def test_a_proxy_is_never_used(scripted, fake_ollama, monkeypatch, dead_url):
    fake_ollama.pieces = ["Ingrid Solvang leads it [1]"]
    scripted.ask(QUESTION)  # any download happens before the proxy is set
    monkeypatch.setenv("HTTP_PROXY", dead_url)
    assert scripted.ask(QUESTION).layer == "generated"


def test_a_real_ollama_answers_follows_up_imagines_and_summarises(holding, open_workbench):
    llm, pieces = real_ollama() | {"temperature": 0, "max_tokens": 48}, []
    model = llm["model"]
    holding(
        a=("Project Kestrel", "Ingrid Solvang leads Project Kestrel."),
        b=("Ingrid Solvang", "Ingrid Solvang was born in Nordvarre. She plays the cello."),
    ).close()
    workbench = open_workbench(llm=llm)
    assert f"{model}:latest" in workbench.models()
    conversation = workbench.history.start()
    first = workbench.ask(QUESTION, conversation=conversation, on_text=pieces.append)
    assert first.layer == "generated", first.notes
    assert len(pieces) > 2, first.notes
    assert any(claim.holds and "Solvang" in claim.text for claim in first.claims), first.claims

    hyde = {"answer": {"hyde": ["documents"]}}
    second = workbench.ask("Where was she born?", conversation=conversation, settings=hyde)
    assert "Solvang" in second.rewrite, second.notes
    assert second.model == model, second.notes
    assert "hyde" in second.timings_ms, second.notes
    assert "unreadable" not in " ".join(second.notes)
    assert "HyDE was left out" not in " ".join(second.notes)

    summary = workbench.ask("Summarise Ingrid Solvang", settings={"llm": {"max_tokens": 20}})
    assert summary.layer == "generated"
    assert summary.text.startswith("## Introduction")
    absent = workbench.ask(QUESTION, settings={"llm": {"model": "absent"}})
    assert absent.layer == "quoted"
    assert "ollama pull absent" in absent.notes[0]


def test_a_stop_before_the_first_word_leaves_the_quotes(scripted, fake_ollama):
    fake_ollama.pieces, fake_ollama.pause_at, stop = ["Never said."], 0, threading.Event()
    answer = scripted.ask(QUESTION, on_sources=lambda _: stop.set(), stop=stop)
    assert (answer.layer, answer.notes) == ("quoted", ("Stopped before the end.",))
    assert "Ingrid Solvang" in answer.text


def test_an_export_does_not_say_that_ollama_is_not_running(demo_copy, workbench):
    answer = workbench.ask(QUESTION, conversation=workbench.history.start())
    assert answer.notes[0].startswith("Ollama is not running")
    assert b"Ollama" not in workbench.history.export(answer.conversation)
