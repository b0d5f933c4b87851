import pytest

from rag.text.sentences import sentences


@pytest.mark.parametrize(
    "sentence",
    [
        "Die Versammlung findet am 12. Mai 2025 in der Werkhalle statt.",
        "Stand: 3. Oktober, im 2. Stock gem. § 4 Abs. 2 der Satzung.",
        "Das Haus stammt aus dem 19. Jahrhundert.",
        "Die Übergabe ist am Montag, 5. September, für mind. 3 Mio. Euro.",
        "The vote was lost by 12.",
    ],
)
def test_an_ordinal_ends_no_sentence(sentence):
    text = f"{sentence} April came next."
    assert [text[start:end] for start, end in sentences(text)] == [sentence, "April came next."]


def test_a_word_finds_the_compounds_that_end_in_it(holding):
    workbench = holding(
        a="Die Mietkaution beträgt 2.850 Euro und ist vor der Übergabe zu zahlen.",
        b="Die Kündigungsfrist beträgt drei Monate und gilt für beide Seiten.",
    )
    assert [x.document for x in workbench.search("Frist", profile="bm25").passages] == ["b"]
    assert "2.850" in workbench.ask("Wie hoch ist die Kaution?", mode="quote").text
    assert workbench.search("Miete", profile="bm25").passages == []
