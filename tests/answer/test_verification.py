"""Each generated sentence against its sources, with the real entailment model."""

from dataclasses import replace

import pytest

from rag import Passage, Settings
from rag.answer.generate.excerpts import number_sources, split_excerpts
from rag.answer.render import as_html
from rag.answer.verify.citations import split_reply
from rag.answer.verify.claim_verifier import ClaimVerifier
from rag.answer.verify.exact_match import unsupported_literals
from rag.models.cross_encoder import CrossEncoder, Entailment

TEXTS = {
    "Project Kestrel": "Ingrid Solvang leads the project. Its budget is £12,500. It has 4 phases.",
    "Ingrid Solvang": "She earned her doctorate at Nordvarre in 2009. She reports to Marit Halden.",
    "Rates": "| Item | Price |\n| --- | --- |\n| Hotel | £175 |\n| Dinner | £30 |",
}
SOURCES = number_sources(
    (
        Passage(n, n, title, title, "c", title, (), None, 0, len(text), text, "en", "kb")
        for n, (title, text) in enumerate(TEXTS.items())
    ),
    1,
)


ENTAILMENT = Entailment(Settings().entailment)
CROSS_ENCODER = CrossEncoder(Settings().cross_encoder)


def verify(reply, entailment=ENTAILMENT):
    return ClaimVerifier(entailment, CROSS_ENCODER.score, "Who leads Project Kestrel?").verify(
        reply, SOURCES
    )


@pytest.mark.parametrize(
    ("reply", "verdict", "sources", "reason"),
    [
        ("Project Kestrel is led by Ingrid Solvang [1].", "supported", (1,), ""),
        ("Ingrid Solvang. [1]", "supported", (1,), ""),
        ("Project Kestrel has four phases [1].", "supported", (1,), ""),
        ("The price of a hotel is £175 [3].", "supported", (3,), ""),
        ("A hotel costs £175 and dinner costs £30 [3].", "supported", (3,), ""),
        ("Ingrid Solvang earned her doctorate in 2009 [1].", "corrected", (2,), "It cited [1]."),
        ("Ingrid Solvang reports to Marit Halden [9].", "corrected", (2,), "It cited [9]."),
        ("Ingrid Solvang leads Project Kestrel.", "corrected", (1,), "no source"),
        ("The moon is made of cheese [9].", "unsupported", (9,), "There is no source [9]"),
        ("Its budget is £15,200 [1].", "unsupported", (1,), "The number 15,200 is not in [1]"),
        ("Solvang “runs the project” [1].", "unsupported", (1,), "The quotation"),
        ("The project is led by Nalini Weyland [1].", "unsupported", (1,), "The name Nalini"),
        ("She earned her doctorate at Halden in 2009 [2].", "unsupported", (2,), "has “Nordvarre”"),
        ("Marit Halden leads Project Kestrel [1] [2].", "unsupported", (1, 2), "does not follow"),
        ("Ingrid Solvang does not lead the project [1].", "unsupported", (1,), "does not follow"),
        ("The price of a hotel is £30 [3].", "unsupported", (3,), "does not follow"),
    ],
)
def test_a_sentence_is_supported_corrected_or_marked(reply, verdict, sources, reason):
    [claim] = verify(reply).claims
    assert (claim.verdict, claim.sources) == (verdict, sources)
    assert reason in claim.reason


def test_headings_claim_nothing_and_a_table_is_checked_row_by_row():
    table = "| Item | Price |\n|---|---|\n| Hotel | £175 [3] |\n| Dinner | £175 [3] |"
    checked = verify(f"**Travel costs**\nHere is what the sources say:\n\n{table}")
    assert [claim.verdict for claim in checked.claims] == ["supported", "unsupported"]
    assert checked.text.startswith("### Travel costs\n")
    assert "|---|---|\n| Hotel | £175 | [3]\n" in checked.text
    assert as_html(checked.text, str, checked.claims).count("<tr>") == 3
    assert verify("## Dinner is free\nA hotel costs £175 [3].").claims[0].verdict == "unsupported"


@pytest.mark.parametrize(
    ("source", "sentence", "lacking"),
    [
        ("It costs £14.2 million.", "It costs £14,200,000.", ""),
        ("It costs $5,000,000.", "It costs $5 million.", ""),
        ("It costs $5,000,000.", "It costs $5 billion.", "the number 5"),
        ("Pay within thirty (30) days.", "Pay within 30 weeks.", "the period of 30 weeks"),
        ("3.3 Sums bear interest.", "Under Section 3.3, sums bear interest.", ""),
        ("in vier wochen, bis 14.03.2025", "in 4 wochen, bis 14. märz 2025", ""),
    ],
)
def test_a_figure_may_be_written_another_way_but_not_changed(source, sentence, lacking):
    assert unsupported_literals(source, sentence, with_names=True) == lacking


def test_a_citation_is_not_moved_to_a_passage_that_cannot_be_read():
    german = replace(SOURCES[0].passage, id=9, text="Das Wetter ist schön.", language="de")
    sources = (*SOURCES, *number_sources([german], 4))
    verifier = ClaimVerifier(ENTAILMENT, CROSS_ENCODER.score, "How is the project?")
    [claim] = verifier.verify("The project has failed [1].", sources).claims
    assert claim.verdict == "unsupported"


def test_the_text_is_marked_and_the_supporting_span_is_kept():
    checked = verify("She earned her doctorate at Nordvarre [1]. She is 52 years old [2].")
    assert checked.text == (
        "She earned her doctorate at Nordvarre. [2] She is 52 years old. [unsupported]"
    )
    [cited] = (source for source in checked.sources if source.cited)
    assert [cited.passage.text[a:b] for a, b in cited.quotes] == [
        "She earned her doctorate at Nordvarre in 2009."
    ]


def test_without_the_entailment_model_nothing_is_called_supported(tmp_path):
    gone = Entailment(Settings().entailment.replace(model=str(tmp_path / "gone")))
    checked = verify("Ingrid Solvang leads the project [1]. It has 9 phases [1].", gone)
    assert [claim.verdict for claim in checked.claims] == ["unchecked", "unsupported"]
    assert "but not the meaning" in checked.notes[0]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("One [1]. Two. [2][3]", [("One.", [1]), ("Two.", [2, 3])]),
        ("According to [2], it is so.", [("It is so.", [2])]),
        ("- One (source 1)\n- Two [1-3]", [("One", [1]), ("Two", [1, 2, 3])]),
        ("Bis zum 14. März 2025 [1].", [("Bis zum 14. März 2025.", [1])]),
        ("Yes. It is **so** [1, 2].", [("Yes. It is so.", [1, 2])]),
    ],
)
def test_citations_are_read_however_a_model_writes_them(reply, expected):
    assert [(each.text, each.cited) for each in split_reply(reply)] == expected


def test_a_true_sentence_that_is_not_the_answer_gets_low_confidence(scripted, fake_ollama):
    def confidence_in(reply):
        fake_ollama.pieces = [reply]
        answer = scripted.ask("Who leads Project Kestrel?")
        assert answer.faithfulness == 1
        return answer

    right = confidence_in("Ingrid Solvang leads the project [1].")
    source = right.sources[0].passage
    aside = next(each.text for each in split_excerpts(source) if "Solvang" not in each.text)
    assert (right.confidence, confidence_in(f"{aside} [1]").confidence) == ("high", "low")


@pytest.mark.parametrize(
    ("parties", "law", "holds"),
    [
        ("Borealis GmbH and Acme Works, Inc.", "Ohio", True),
        ("Borealis GmbH and Acme Works, Inc.", "Texas", False),
        ("Cedar Labs LLC and Dunmore Ltd", "Ohio", False),
    ],
)
def test_a_sentence_may_name_its_contract_as_the_question_did(
    look_alikes, fake_ollama, parties, law, holds
):
    fake_ollama.pieces = [f"The Supply Agreement between {parties} is governed by {law} law."]
    answer = look_alikes.ask(
        "Which law governs the Supply Agreement between Borealis GmbH and Acme Works, Inc?",
        settings={"llm": {"base_url": fake_ollama.url, "model": Settings().llm.model}},
    )
    assert [claim.holds for claim in answer.claims] == [holds]
