"""Questions that name a document or a section of it, and summaries."""

import pytest

from tests.helpers.files import write

NUMBERED = """# Supplier Terms

These terms bind the buyer and the supplier.

## Article 1. Orders

Orders are placed in writing.

## Article 3. Payment

Invoices are due within 45 days. Late payment costs 2 per cent a month.
"""
UNNUMBERED = """# Travel Policy

## Introduction

This policy covers every journey made for work.

## Booking

Book through the travel desk at least a week ahead.

## Hotels

The cap is 175 pounds a night, breakfast included.
"""


@pytest.fixture
def shelf(workbench, tmp_path):
    texts = {"supplier.md": NUMBERED, "travel.md": UNNUMBERED, "lunch memo.txt": "Lunch is at one."}
    texts |= {
        f"{city} lease.md": f"The rent is {n} euros." for city, n in (("Oslo", 9), ("Rome", 7))
    }
    for name, text in texts.items():
        write(tmp_path, f"in/{name}", text)
    assert workbench.ingest(tmp_path / "in").ok
    return workbench


@pytest.mark.parametrize(
    ("question", "layer", "said"),
    [
        ("Article 3 of the supplier terms", "quoted", ["own numbering", "45 days", "2 per cent"]),
        ("What does section III of the supplier terms say?", "quoted", ["45 days"]),
        ("Article 2 of the travel policy", "quoted", ["by counting headings", "175 pounds"]),
        ("Article 2 of the supplier terms", "refused", ["has no Article 2", "from 1 to 3"]),
        ("Article 5 of the travel policy", "refused", ["only 2 headings"]),
        ("Articles 3 and 4 of the supplier terms", "quoted", ["45 days", "has no Article 4"]),
        ("Article 1 of the lunch memo", "refused", ["no numbered sections and no headings"]),
    ],
)
def test_a_section_is_found_and_it_is_said_how(shelf, question, layer, said):
    answer = shelf.ask(question)
    assert answer.layer == layer
    assert [each for each in said if each not in answer.text] == []
    assert "in writing" not in answer.text


@pytest.mark.parametrize("reply", ["2", "the Rome one", "Rome lease.md"])
def test_an_ambiguous_name_gets_a_question_back_and_the_reply_settles_it(shelf, reply):
    conversation = shelf.history.start()
    asked = shelf.ask("What is the rent in the lease?", conversation=conversation)
    assert (asked.layer, asked.text.count("lease.md")) == ("clarify", 2)
    answer = shelf.ask(reply, conversation=conversation)
    assert (answer.text, answer.rewrite) == ("The rent is 7 euros. [1]", asked.question)


def test_a_follow_up_stays_with_the_document_in_hand(shelf):
    conversation = shelf.history.start()

    def ask(question):
        return shelf.ask(question, conversation=conversation)

    ask("Article 3 of the supplier terms")
    assert "in writing" in ask("What about article 1?").text
    assert ask("Summarise it").rewrite.lower() == "summarise supplier terms"
    assert "has no Part 39" not in ask("Are hotels exempt under Part 39?").text
    ask("What is the rent in the Rome lease?")
    again = ask("How high is the rent in the lease?")
    assert again.text == "The rent is 7 euros. [1]"
    assert [each.passage.document for each in again.sources] == ["Rome lease.md"]


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ("Section 2.1 of the Zeta agreement", "Zeta pays"),
        ("Section 2.7 of the Zeta agreement", "runs from 2.1 to 2.2"),
        ("When must Zeta pay under the agreement?", "Zeta pays"),
        ("Section 2 of Report 7", "own numbering: “第二节 风险”"),
        ("Section 1 of the site memo", "no numbered sections"),
        ("Article 3 of the employment contract", "No document is called"),
    ],
)
def test_names_and_numbers_as_real_documents_have_them(workbench, tmp_path, question, said):
    deal = "{0} and Acme agree as follows.\n\n2.1 {0} pays monthly.\n\n2.2 Acme delivers."
    texts = {
        "agreement one.txt": deal.format("Zeta"),
        "agreement two.txt": deal.format("Omega"),
        "report7.md": "# 报告\n\n## 摘要\n好。\n\n## 第一节\n无。\n\n## 第二节 风险\n高。",
        "site memo.txt": "The gate was left open on Monday, and the sheep got in.\n\n1. Shut it.",
    }
    for name, text in texts.items():
        write(tmp_path, f"in/{name}", text)
    workbench.ingest(tmp_path / "in")
    answer = workbench.ask(question)
    assert said in " ".join([answer.text, *answer.notes])


def test_a_name_that_says_which_gets_no_question_back(shelf):
    assert shelf.ask("What is the rent in the lease on the flat?").layer != "clarify"


def test_a_summary_leaves_out_scraps_and_references(workbench, tmp_path):
    signed = "\n## Signed\n\nName:\n\n## References\n\nSmith, J. Journeys of the world, 1999.\n"
    workbench.ingest(write(tmp_path, "travel.md", UNNUMBERED + signed))
    text = workbench.ask("Summarise the travel policy").text
    assert "175 pounds" in text
    assert "Name:" not in text
    assert "Smith" not in text


def test_a_summary_covers_every_part_of_a_document(demo):
    answer = demo.ask("Summarise the Blade Supply Agreement")
    [document] = demo.show(answer.sources[0].passage.document)
    assert answer.mode == "summary"
    assert answer.text.startswith("## Introduction\n")
    headings = {chunk.headings[-1] for chunk in document.chunks if len(chunk.headings) > 1}
    assert len(headings) > 5
    assert [each for each in headings if each not in answer.text] == []


def test_a_topic_is_summarised_across_documents(demo):
    answer = demo.ask("Drummock gearboxes", mode="summary")
    assert len({source.passage.document for source in answer.sources}) > 2
    assert demo.ask("Peruvian cooking", mode="summary").layer == "refused"


def test_a_written_summary_is_checked_theme_by_theme(shelf, fake_ollama):
    fake_ollama.pieces = ["Book through the travel desk. [2]"]
    answer = shelf.ask(
        "Summarise the travel policy", settings={"llm": {"base_url": fake_ollama.url}}
    )
    assert answer.layer == "generated"
    assert "### Booking\n- Book through the travel desk. [2]" in answer.text
    assert "### Hotels\n- Book through the travel desk. [unsupported]" in answer.text
