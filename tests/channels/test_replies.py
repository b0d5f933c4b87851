from dataclasses import replace

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from rag import Answer, Claim, Profile, Settings, Trace
from rag.core.filters import Filters
from rag.support.channels.instagram import Instagram
from rag.support.channels.line import Line
from rag.support.channels.messenger import Messenger
from rag.support.channels.replies import Part, parts_of
from rag.text.plain_text import split_to_fit, without_markdown
from tests.channels.conftest import PAID, PAY, SHIP, SHIPPED, texts
from tests.helpers.platforms import line_event, line_post

MAP = "https://shop.example/map%20of%20norway.png"


def test_each_part_is_a_message_with_its_own_media_and_the_preview_is_what_is_sent(http, platforms):
    message = f"{SHIP} What size is the kettle? {PAY}"
    asked = {"merchant": "acme", "bot": "help", "message": message}
    preview = http.post("/bots/preview", json=asked).json()["messages"]
    assert http.get("/conversations").json()["conversations"] == platforms.calls == []
    http.hook("line", line_post(line_event("U1", message)))
    ship, image, kettle, pay = platforms.wait_for("U1", 4)
    assert platforms.received["U1"] == preview["line"]
    assert ship["text"].endswith(f"{SHIPPED}\nhttps://shop.example/shipping")
    assert image == {"type": "image", "originalContentUrl": MAP, "previewImageUrl": MAP}
    assert kettle["text"].endswith("2 litres.\nhttps://shop.example/kettle.gif")
    assert pay["text"].endswith(PAID)
    assert preview["facebook"] == preview["instagram"]
    assert [text is None for text in texts(preview["facebook"])] == [False, True] * 2 + [False]
    assert preview["facebook"][1] == {"attachment": {"type": "image", "payload": {"url": MAP}}}


def test_a_customer_gets_no_unsupported_sentence_and_is_told_of_doubt():
    claims = Claim("It is red.", (1,), "supported"), Claim("It is free.", (1,), "unsupported")
    trace, text = Trace.of_nothing("Q?", Profile(), Filters()), " ".join(x.marked for x in claims)
    answer = Answer("Q?", text, "generated", (), None, (), trace, claims=claims)

    def said(**changes):
        return [each.text for each in parts_of(replace(answer, **changes), "en", "Sorry.")]

    assert said() == ["It is red."]
    assert said(confidence="low") == ["I'm not sure that this answers your question:\nIt is red."]
    assert said(conflicts=(1,)) == said(confidence="low")
    assert said(claims=claims[1:]) == said(layer="refused", claims=()) == ["Sorry."]
    assert said(layer="paused", text="", claims=()) == []


@pytest.mark.parametrize(
    ("markdown", "plain"),
    [
        ("## Returns\n**Free** within `30` days", "Returns\n\nFree within 30 days"),
        ("- one\n- two\n\n3. three", "• one\n• two\n\n3. three"),
        ("See [the form](https://a.example/f_1_).", "See the form https://a.example/f_1_."),
        ("2 * 3 * 4 < 25, snake_case_name", "2 * 3 * 4 < 25, snake_case_name"),
        ("Size 30*40*50 cm, https://a.example/__x__", "Size 30*40*50 cm, https://a.example/__x__"),
        ("| Size | Price |\n|---|---|\n| S | 5 |\n| M | |", "Size: S, Price: 5\nSize: M"),
        ("<p>One &amp; <b>two</b></p>three", "One & two\nthree"),
        ('<a href="https://a.example">Here</a>', "Here https://a.example"),
    ],
)
def test_markdown_becomes_plain_text(markdown, plain):
    assert without_markdown(markdown) == plain


@given(st.lists(st.sampled_from(["word ", "End. ", "\n", "退貨", "👨‍👩‍👧", "น้ำ"]), max_size=300))
def test_a_cut_loses_nothing_and_splits_no_character(bits):
    pieces = split_to_fit(text := "".join(bits), 100, lambda each: len(each.encode()))
    assert all(0 < len(each.encode()) <= 100 for each in pieces)
    characters = [x for each in pieces for x in regex.findall(r"\X", each) if x.strip()]
    assert characters == [x for x in regex.findall(r"\X", text) if x.strip()]


def test_each_platform_counts_in_its_own_units():
    settings, parts = Settings(), [Part("😀" * 2501)] * 3
    platforms = (
        Line(settings.line, 1),
        Messenger(settings.facebook, 1),
        Instagram(settings.instagram, 1),
    )
    line, messenger, instagram = (each.calls_for(parts) for each in platforms)
    assert [len(each) for each in line] == [5, 1]
    assert [len(calls[0][0]["text"]) for calls in (line, messenger, instagram)] == [2500, 999, 250]
    assert {len(each) for each in (*messenger, *instagram)} == {1}
