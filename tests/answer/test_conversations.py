"""Keeping conversations, and taking them out as a memo."""

from io import BytesIO

import pymupdf
import pytest
from PIL import Image, ImageChops

from rag import NotFoundError, SettingsError
from rag.answer.render import as_html
from tests.helpers.files import write

LEADER = "Who leads Project Kestrel?"


def test_a_conversation_outlasts_a_restart(demo_copy, open_workbench):
    with open_workbench() as workbench:
        conversation = workbench.history.start()
        asked = [
            workbench.ask(question, conversation=conversation)
            for question in (LEADER, "Where did she study, and what is the capital of Peru?")
        ]
    history = open_workbench().history
    assert [each.title for each in history.listing()] == [LEADER]
    for stored, answer in zip(history.answers(conversation), asked, strict=True):
        assert (stored.id, stored.text, stored.sources) == (answer.id, answer.text, answer.sources)
        assert [x.trace.results for x in stored.leaves] == [x.trace.results for x in answer.leaves]


def test_conversations_are_renamed_tagged_flagged_searched_cleared_and_deleted(scripted):
    history = scripted.history
    first, second = (
        history.record(scripted.ask(question, mode="quote"))
        for question in (LEADER, "What is the nightly hotel cap?")
    )
    history.rename(first.conversation, "Café notes")
    history.tag(first.conversation, ["board", "q3", "board"])
    history.flag(second.id, "Outdated rate")

    def found(text):
        return [each.id for each in history.listing(text)]

    assert found("") == [second.conversation, first.conversation]
    assert found("cafe Q3") == found("solvang") == [first.conversation]
    assert (found("outdated"), found("%")) == ([second.conversation], [])
    assert (history.turn(second.id).flag, history.get(second.conversation).flags) == (
        "Outdated rate",
        1,
    )
    with pytest.raises(SettingsError, match="needs a name"):
        history.rename(first.conversation, " ")
    history.clear(first.conversation)
    history.delete(second.conversation)
    assert [(each.title, each.tags) for each in history.listing()] == [
        ("Café notes", ("board", "q3"))
    ]
    assert history.answers(first.conversation) == []
    with pytest.raises(NotFoundError, match="no conversation"):
        scripted.ask(LEADER, conversation=second.conversation)


def test_answering_again_keeps_the_earlier_answer_and_follows_only_what_came_before(scripted):
    conversation = scripted.history.start()
    options = {"conversation": conversation, "mode": "quote"}
    _, turn, _ = (
        scripted.ask(question, **options)
        for question in (LEADER, "Where did she study?", "Who leads Project Petrel?")
    )
    again = scripted.ask(turn.question, redo=turn.id, **options)
    once_more = scripted.ask(turn.question, redo=again.id, **options)
    assert (once_more.redoes, once_more.rewrite) == (turn.id, turn.rewrite)
    assert len(scripted.history.answers(conversation)) == 5
    memo = scripted.history.export(conversation).decode()
    assert [line for line in memo.splitlines() if line.startswith("## ")] == [
        f"## {LEADER}",
        "## Where did she study?",
        "## Who leads Project Petrel?",
    ]


def test_an_export_has_the_marks_the_sources_and_no_live_markup(
    open_workbench, fake_ollama, tmp_path
):
    workbench = open_workbench(llm={"base_url": fake_ollama.url})
    workbench.ingest(
        write(tmp_path, "pump.txt", "The pump ![x](y.png) <b>水泵</b> costs 40 euros.")
    )
    fake_ollama.pieces = ["The pump costs 40 euros [1]. It weighs 3 tons [1]."]
    conversation = workbench.history.record(workbench.ask("What does the pump cost?")).conversation
    markdown = workbench.history.export(conversation).decode()
    with pymupdf.open(stream=workbench.history.export(conversation, "pdf")) as pdf:
        printed = " ".join(pdf[0].get_text().split())
    for text in (markdown, printed):
        for piece in (
            "40 euros. [1]",
            "3 tons. [unsupported]",
            "Faithfulness 0.50",
            "pump.txt",
            "水泵",
        ):
            assert piece in text
    assert r"![x]\(y.png) \<b>" in markdown


def test_an_exported_table_keeps_its_marks_inside_its_rows(scripted, fake_ollama):
    fake_ollama.pieces = ["| Who | Age |\n|---|---|\n| Ingrid Solvang | 99 [1] |\nThat is all."]
    conversation = scripted.history.record(scripted.ask("Who leads Project Kestrel?")).conversation
    assert "| 99 [unsupported] |\n\nThat is all." in scripted.history.export(conversation).decode()


def test_an_answer_is_laid_out_and_nothing_in_it_is_html():
    text = "## Points\n- a <i> [1]\n- b\nwrapped [2]\n| x | y | [1]\n| 1 | 2 | [1]\nEnd."
    assert as_html(text, "({})".format) == (
        "<h3>Points</h3><ul><li>a &lt;i&gt; (1)</li><li>b wrapped (2)</li></ul><table>"
        "<tr><td>x</td><td>y</td><td>(1)</td></tr><tr><td>1</td><td>2</td><td>(1)</td></tr>"
        "</table><p>End.</p>"
    )


@pytest.mark.parametrize("rotation", [0, 90])
def test_the_box_is_drawn_where_the_quote_is_printed(workbench, tmp_path, rotation):
    with pymupdf.open() as pdf:
        pdf.new_page().insert_text((72, 100), "Nothing of note stands on the first page.")
        page = pdf.new_page()
        page.insert_text((72, 100), "Lunch is served at one.")
        page.insert_text((72, 600), "The pump costs 40 euros.")
        page.set_rotation(rotation)
        where = page.search_for("The pump costs 40 euros.")[0] * page.rotation_matrix
        width = page.rect.width
        pdf.save(tmp_path / "a.pdf")
    workbench.ingest(tmp_path / "a.pdf")
    [source] = workbench.ask("What does the pump cost?", mode="quote").sources
    image = Image.open(BytesIO(workbench.library.page_image(source.passage, source.quotes)))
    red, green, _ = image.split()
    inked = ImageChops.subtract(green, red).getbbox()
    assert [edge * width / image.width for edge in inked] == pytest.approx(list(where), abs=5)
    workbench.delete("a.pdf")
    with pytest.raises(NotFoundError):
        workbench.library.page_image(source.passage)


def test_saved_preferences_lie_over_the_settings_until_reset(open_workbench):
    with open_workbench() as workbench:
        workbench.preferences.save({"llm": {"model": "tiny", "temperature": 0.1}})
        workbench.preferences.save({"answer": {"hyde": ["notes"]}})
    preferences = open_workbench(llm={"temperature": 0.5}).preferences
    assert preferences.changes() == {"llm": {"model": "tiny"}, "answer": {"hyde": ["notes"]}}
    assert preferences.applied().llm.temperature == 0.5
    preferences.reset()
    assert preferences.changes() == {}
