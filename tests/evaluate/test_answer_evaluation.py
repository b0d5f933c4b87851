import pytest

from rag import Label, ModelUnavailableError, Question, QuestionSet
from rag.evaluate.answers import contains_answer
from rag.evaluate.questions.files import parse_questions, to_jsonl

QUESTIONS = QuestionSet(
    "three",
    (
        Question(
            "a", "Who leads Project Kestrel?", (Label("projects/kestrel.md"),), answers=("Solvang",)
        ),
        Question(
            "b", "Who leads Project Lantern?", (Label("projects/lantern.md"),), answers=("Yusuf",)
        ),
        Question("c", "What is the capital of Peru?", answerable=False),
    ),
)


def test_answers_are_scored_by_model_and_the_figures_are_stored(scripted, fake_ollama):
    fake_ollama.pieces = ["Ingrid Solvang leads Project Kestrel [9]. Yusuf is 99 years old [1]."]
    run = scripted.evaluate_answers(QUESTIONS)
    first = run.results[0].metrics
    assert (first["faithfulness"], first["citation_accuracy"]) == (0.5, 0)
    assert first["completeness"] == 1
    assert first["relevance"] > 0.9
    assert run.metrics["match"] == 0.5
    assert run.metrics["right_refusals"] == 1
    assert not run.passed
    assert run.first_token_ms["p50"] > 0
    quoted = scripted.evaluate_answers(QUESTIONS, mode="quote", profile="bm25")
    assert quoted.metrics["match"] == 1
    assert quoted.passed
    assert quoted.first_token_ms == {}
    assert [(r.model, r.profile_name, r.results) for r in scripted.answer_runs.listing()] == [
        ("", "bm25", ()),
        ("granite4:micro-h", "default", ()),
    ]


def test_quotes_never_pass_for_a_models_work(scripted, fake_ollama):
    run = scripted.evaluate_answers(QUESTIONS)  # its replies are empty
    assert not run.passed
    assert "the model failed on them: 2" in run.warnings[0]
    fake_ollama.status = 404
    with pytest.raises(ModelUnavailableError, match="ollama pull"):
        scripted.evaluate_answers(QUESTIONS)


@pytest.mark.parametrize(
    ("text", "expected", "holds"),
    [
        ("It is an Egg Whisk.", "the egg whisk", True),
        ("In 2140 [1]", "214", False),
        ("See [1]", "1", False),
        ("他在北京工作", "北京", True),
    ],
)
def test_a_match_is_by_whole_words(text, expected, holds):
    assert contains_answer(text, [expected]) == holds


def test_expected_answers_are_read_and_written():
    [question] = parse_questions("q.csv", b"question,answer\nWho?,Ann\nWho?,Anne\n")
    assert question.answers == ("Ann", "Anne")
    assert parse_questions("q.jsonl", to_jsonl([question]).encode()) == [question]
