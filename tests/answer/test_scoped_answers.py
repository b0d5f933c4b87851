import pytest

from rag.answer.render import as_html
from rag.answer.result import LOW_CONFIDENCE


def chat(workbench, *questions):
    conversation = workbench.history.start()
    return [workbench.ask(each, conversation=conversation) for each in questions][-1]


def test_the_short_answer_leads_and_its_clause_follows(look_alikes):
    answer = look_alikes.ask("Which law governs the agreement between Cedar Labs and Dunmore?")
    short, clause = answer.text.splitlines()
    assert "Texas" in answer.short_answer
    assert short == f"{answer.short_answer} [1]"
    assert clause.startswith("This Agreement shall be governed by")
    assert answer.confidence == "high"


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ("What was Tesla's revenue in 2022?", "No document is about Tesla."),
        ("What were Orlo's net sales in 2012?", "Orlo's documents cover 2019 and 2022."),
        ("What were Orlo's net sales in FY2025?", "None covers 2025."),
        ("What insurance does the Acme contract require?", "nothing on “insurance” in Supply"),
    ],
)
def test_a_refusal_says_what_is_missing(look_alikes, question, said):
    answer = look_alikes.ask(question)
    assert answer.layer == "refused"
    assert said in answer.text


def test_a_desks_own_refusal_stays_and_the_reason_is_a_note(look_alikes):
    settings = {"desk": {"fallback": "Please call us."}}
    answer = look_alikes.ask("What was Tesla's revenue in 2022?", settings=settings)
    assert answer.text == "Please call us."
    assert any("No document is about Tesla" in note for note in answer.notes)


def test_a_chosen_document_answers_under_a_name_that_its_card_lacks(look_alikes):
    answer = look_alikes.ask("How many people does Breadco employ?", document="r3.md")
    assert "34 people" in answer.text


def test_a_comparison_names_each_document_and_a_missing_side(look_alikes):
    answer = look_alikes.ask("Which law governs the Acme and Cedar contracts?")
    assert [x for x in ("Ohio", "Texas", "Acme Works", "Cedar Labs") if x not in answer.text] == []
    answer = look_alikes.ask("How many people do Orlo and Tesla employ?")
    assert "No document is about Tesla." in answer.notes


def test_a_question_that_fits_every_contract_says_so(look_alikes):
    answer = look_alikes.ask("Which law governs the agreement?", mode="quote")
    assert answer.layer == "clarify" or any("Name the document" in x for x in answer.notes)


@pytest.mark.parametrize(
    ("questions", "said"),
    [
        (["Which law governs the Cedar contract?", "What insurance is required?"], "2,000,000"),
        (["Which law governs the Cedar contract?", "And the Fennel contract?"], "Iowa"),
        (["Which law governs the Acme contract?", "What insurance is required?"], "found nothing"),
        (["How many people did Orlo employ in 2022?", "And in 2019?"], "70 people"),
        (["How many people did Orlo employ in 2022?", "What about Pellam?"], "34 people"),
        (["What were Orlo's net sales in 2019?", "How many people did it employ?"], "70 people"),
        (["Which law governs the Acme contract?", "What is the hotel allowance?"], "euros"),
    ],
)
def test_a_follow_up_keeps_the_scope_until_the_subject_moves_on(look_alikes, questions, said):
    assert said in chat(look_alikes, *questions).text


def test_a_person_is_kept_across_a_refusal_and_nobody_else_is_quoted(demo_copy, open_workbench):
    workbench = open_workbench(llm={"model": ""})
    asked = ["Where did the leader of Project Kestrel earn her doctorate?"]
    instrument = chat(workbench, *asked, "What instrument does she play?")
    assert [each.passage.title for each in instrument.sources] == ["Ingrid Solvang"]
    assert chat(workbench, *asked, "What is her salary?").layer == "refused"
    answer = chat(workbench, *asked, "What is her salary?", "Who does she report to?")
    assert answer.rewrite == "Who does Ingrid Solvang report to?"


def test_it_means_the_company_that_was_asked_for(demo_copy, open_workbench):
    asked = "Who owns the company that supplies the gearbox for Project Kestrel?"
    assert (
        "Garrowfield" in chat(open_workbench(llm={"model": ""}), asked, "Where is it based?").text
    )


def test_a_pronoun_that_fits_two_people_is_asked_about(demo_copy, open_workbench):
    workbench = open_workbench(llm={"model": ""})
    asked = ["Do Ingrid Solvang and Marit Halden work together?", "What instrument does she play?"]
    assert chat(workbench, *asked).text.startswith("Who do you mean by “she”: Ingrid Solvang or")
    assert "cello" in chat(workbench, *asked, "Ingrid Solvang").text


def test_a_doubtful_answer_carries_a_warning(look_alikes):
    profile = look_alikes.profile().replace(gate=0)
    answer = look_alikes.ask("What insurance does the Acme contract require?", profile=profile)
    assert answer.confidence == "low"
    assert LOW_CONFIDENCE in answer.notes
    assert "WITNESS" not in answer.text
    assert "by and between" not in answer.text


def test_rows_of_two_sources_are_two_tables():
    text = "| A | B | [1]\n| x | 1 | [1]\n| A | B | [2]\n| x | 2 | [2]"
    assert as_html(text, str).count("<table>") == 2


def test_other_parties_and_periods_are_no_conflict(look_alikes):
    look_alikes.jobs.run(look_alikes.review.task())
    assert look_alikes.conflicts.listing() == []
    again = b"# Hotel rules\n\nThe hotel allowance is 90 euros a night."
    look_alikes.upload([("rules.md", again)])
    look_alikes.jobs.run(look_alikes.review.task())
    assert len(look_alikes.conflicts.listing()) == 2


def test_a_purge_takes_a_documents_card_out_of_old_answers(look_alikes):
    asked = "What insurance does the Acme contract require?"
    conversation = chat(look_alikes, asked, "And the Fennel contract?").conversation
    look_alikes.purge("c1.txt")
    assert "Borealis" not in repr(look_alikes.history.answers(conversation))


def test_a_release_is_summarised_by_its_results(workbench):
    text = """# Brindle Reports Second-Quarter 2023 Results

Brindle Tools plc (LSE: BRT) today reported that sales rose 9 per cent to £12 million.

## Outlook

The company expects sales for the whole year to pass £50 million.

## Forward-Looking Statements

This release holds statements that involve risks and uncertainties of many kinds.

## Investor Contacts

Write to Ann Lee at the head office for more information about this release."""
    workbench.upload([("q2.md", text.encode()), ("other.txt", b"Ants are insects.")])
    summary = workbench.ask("Summarise Brindle's Q2 2023 earnings release").text
    assert summary.index("£12 million") < summary.index("£50 million")
    assert "uncertainties" not in summary
    assert "Ann Lee" not in summary
