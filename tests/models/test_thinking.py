"""Models that think, in each of the ways in which servers send their reasoning."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rag import Settings
from rag.models.llm import Llm
from rag.models.llm.reasoning import StreamedReply
from rag.models.llm.server import Delta

QUESTION = "Who leads Project Kestrel?"
ANSWER = "Ingrid Solvang leads it [1]."
THOUGHT = "Hmm, perhaps Marit Halden leads it."
HELLO = [{"role": "user", "content": "Hello"}]
THINKER = {"capabilities": ["completion", "thinking"]}


@pytest.fixture
def ask(scripted, fake_ollama):
    """Ask a model of which the server says that it can think. Give what was streamed too."""
    fake_ollama.models["granite4:micro-h"] = THINKER

    def asked():
        shown = []
        return scripted.ask(QUESTION, on_text=shown.append), shown

    return asked


@pytest.mark.parametrize(
    "pieces",
    [
        ["<th", "ink>", THOUGHT, "</thi", "nk>\n\n", ANSWER],
        [THOUGHT, "</think>", ANSWER],
        [{"thinking": THOUGHT}, ANSWER],
    ],
)
def test_reasoning_is_neither_shown_nor_kept(ask, fake_ollama, pieces):
    fake_ollama.pieces = pieces
    answer, shown = ask()
    assert (answer.text, "".join(shown)) == ("Ingrid Solvang leads it. [1]", ANSWER)


def test_a_model_that_thinks_past_the_limit_is_given_room_from_then_on(ask, fake_ollama):
    def script(request):
        if request["think"]:
            return {"pieces": [{"thinking": THOUGHT}, ANSWER], "ending": "stop"}
        return {"pieces": [THOUGHT], "ending": "length"}  # nothing marks it as reasoning

    fake_ollama.script = script
    answer, shown = ask()
    assert (answer.layer, shown) == ("generated", [ANSWER])
    budgets = [(x["options"]["num_predict"], x["options"]["num_ctx"]) for x in fake_ollama.requests]
    assert budgets == [(400, 4096), (2400, 6096)]
    ask()
    assert [each["think"] for each in fake_ollama.requests] == [False, True, True]


@pytest.mark.parametrize(
    ("ending", "reason"),
    [("length", "spent all its tokens on thinking"), ("stop", "only reasoning, and no answer")],
)
def test_a_reply_of_reasoning_alone_says_so(ask, fake_ollama, ending, reason):
    gpt_oss = THINKER | {"model_info": {"general.architecture": "gptoss"}}
    fake_ollama.models["granite4:micro-h"] = gpt_oss
    fake_ollama.pieces, fake_ollama.ending = [{"thinking": THOUGHT}], ending
    answer, shown = ask()
    assert (answer.layer, shown) == ("quoted", [])
    assert reason in answer.notes[0]
    assert fake_ollama.requests[0]["think"] == "low"


def test_a_model_that_was_seen_not_to_think_streams_word_by_word(ask, fake_ollama):
    fake_ollama.pieces = ["Ingrid Solvang", " leads it [1]."]
    assert [ask()[1], ask()[1]] == [[ANSWER], fake_ollama.pieces]


@pytest.mark.parametrize(
    "thought", [{"reasoning": THOUGHT}, {"reasoning_content": THOUGHT}, f"{THOUGHT}</think>"]
)
def test_reasoning_through_openais_api_is_dropped_whatever_the_models_name(fake_ollama, thought):
    fake_ollama.pieces = [thought, ANSWER]
    settings = Settings().llm.replace(api="openai", base_url=f"{fake_ollama.url}/v1")
    assert Llm(settings).reply(HELLO) == ANSWER


def test_json_keeps_a_tag_that_stands_in_a_string(fake_ollama):
    fake_ollama.pieces = ['{"name": "</think>"}']
    llm = Llm(Settings().llm.replace(base_url=fake_ollama.url))
    assert llm.reply(HELLO, schema={"type": "object"}) == fake_ollama.pieces[0]


@given(st.sets(st.integers(1, 70)), st.booleans())
def test_it_does_not_matter_where_the_stream_is_cut(cuts, is_suspect):
    text, reply, shown = (
        f" <think>{THOUGHT}</think>\n{ANSWER}",
        StreamedReply(is_suspect, False),
        "",
    )
    for start, end in zip([0, *sorted(cuts)], [*sorted(cuts), None], strict=True):
        reply.add(Delta(text[start:end]))
        shown += reply.unshown()
    assert shown == reply.answer == ANSWER


def test_an_answer_may_quote_the_closing_tag(fake_ollama):
    fake_ollama.pieces = ["It strips all up to ", "</think>", " and `</think>` too."]
    llm = Llm(Settings().llm.replace(base_url=fake_ollama.url))
    assert llm.reply(HELLO) == "".join(fake_ollama.pieces)


@pytest.mark.parametrize(
    ("model", "thinks", "is_held_back"),
    [
        ("deepseek_r1_q4.gguf", "auto", True),
        ("qwen3-4b-instruct-2507", "auto", False),
        ("glm-4.5-air", "yes", True),
        ("qwen3-8b", "no", False),
    ],
)
def test_a_setting_overrules_the_guess_from_a_name(fake_ollama, model, thinks, is_held_back):
    fake_ollama.pieces, shown = ["One ", "two."], []
    chosen = {"api": "openai", "base_url": f"{fake_ollama.url}/v1", "thinks": thinks}
    Llm(Settings().llm.replace(model=model, **chosen)).complete(HELLO, on_text=shown.append)
    assert shown == (["One two."] if is_held_back else fake_ollama.pieces)
