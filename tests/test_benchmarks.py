from click.testing import CliRunner

from benchmarks import answers, retrieval
from tests.helpers.files import write, write_records


def test_the_benchmark_prints_a_row_for_each_set_and_measure(tmp_path):
    folder = tmp_path / "2wiki"
    records = {"a": ("Ada Byron", "Ada Byron wrote programs."), "b": ("Oslo", "Oslo is a city.")}
    write_records(folder, records, "corpus.jsonl")
    write(folder, "queries.jsonl", '{"_id": "q", "text": "Who wrote programs?"}')
    write(folder, "qrels/test.tsv", "q\ta\t1\nq\tb\t1")
    arguments = ["--data", str(tmp_path), "2wiki", "2wiki-headings"]
    output = CliRunner().invoke(retrieval.main, arguments, catch_exceptions=False).stdout
    assert "| 2wiki | recall@2 | 1 | 1.000 | 1.000 | 1.000 | 0.500 |" in output
    assert "| 2wiki-headings | covered@5 | 1 | 1.000 | 1.000 | 1.000 | 0.500 |" in output
    assert "no chains" in output
    assert "times as long" in output


def test_the_answers_benchmark_tells_answerable_from_unanswerable(tmp_path):
    folder = tmp_path / "xquad-en"
    records = {"a": ("", "Ada Byron wrote programs in 1843."), "b": ("", "Oslo is a city.")}
    write_records(folder, records, "corpus.jsonl")
    lines = (
        '{"_id": "p", "text": "When did Ada Byron write programs?", "answers": ["1843"]}',
        '{"_id": "q", "text": "What is Oslo?"}',
    )
    write(folder, "queries.jsonl", "\n".join(lines))
    write(folder, "qrels/test.tsv", "p\ta\t1\nq\tb\t1")
    output = CliRunner().invoke(answers.main, ["--data", str(tmp_path), "xquad-en-halved"]).stdout
    assert "| xquad-en-halved | 1 | 0.0% | 100.0% | 100.0% | 6 |" in output
    assert "| xquad-en-halved, unanswerable | 1 | 100.0% |" in output
