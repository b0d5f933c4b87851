import json
import os

from tests.helpers.needs import missing

TEXT = (
    "Welcome to the shop.\nReturns are free for 30 days. Keep the receipt. "
    "Delivery takes two days.\n\nIt costs 5 euros."
)


def split(workbench):
    [report] = workbench.upload([("faq.txt", TEXT.encode())], chunking="entries").files
    [document] = workbench.show("faq.txt")
    return report, [(c.headings, document.text[c.start : c.end]) for c in document.chunks]


def test_entries_are_checked_against_the_text_and_nothing_is_lost(open_workbench, fake_ollama):
    entries = [
        {"title": "Free returns", "first_words": "returns are FREE"},
        {"title": "Warranty", "first_words": "The warranty lasts"},
        {"title": "Delivery in 9 days", "first_words": "Delivery takes two days"},
    ]
    fake_ollama.pieces = [json.dumps({"entries": entries})]
    report, chunks = split(open_workbench(llm={"base_url": fake_ollama.url}))
    assert chunks == [
        ((), "Welcome to the shop."),
        (("Free returns",), "Returns are free for 30 days. Keep the receipt."),
        (("Delivery takes two days.",), "Delivery takes two days.\n\nIt costs 5 euros."),
    ]
    assert (report.status, "not in the text: 1 suggestion" in report.message) == ("added", True)


def test_without_the_model_the_text_is_in_and_the_file_is_partial(workbench):
    report, chunks = split(workbench)
    assert (report.status, "not running" in report.message) == ("partial", True)
    assert chunks == [((), TEXT)]


def test_the_real_server_splits_without_losing_a_word(open_workbench):
    if not (url := os.environ.get("THROUGHLINE_TEST_OLLAMA_URL")):
        missing("no Ollama server is named in THROUGHLINE_TEST_OLLAMA_URL")
    llm = {"base_url": url, "model": os.environ["THROUGHLINE_TEST_OLLAMA_MODEL"], "num_ctx": 512}
    report, chunks = split(open_workbench(llm=llm))
    assert "was not split" not in report.message
    assert " ".join(text for _, text in chunks).split() == TEXT.split()
