import pytest

from rag import NotFoundError, Profile, QuestionSet
from rag.core.config.paths import DEMO_FOLDER

QUOTED = DEMO_FOLDER / "queries.jsonl"
BAD = Profile(dense_weight=0, bm25_weight=0, graph_weight=1, hops=1)


def test_tuning_recovers_from_bad_weights_on_questions_it_never_saw(demo):
    tuning = demo.tune(QUOTED, profile=BAD, trials=30)
    assert (tuning.tuned_on.questions, tuning.held_out.questions) == (35, 23)
    assert tuning.held_out.low > 0
    assert "is better than" in tuning.verdict
    tuned, default = (demo.evaluate(QUOTED, profile=each) for each in (tuning.profile, None))
    assert tuned.metrics["ndcg@10"] >= default.metrics["ndcg@10"] - 0.02
    # The tuner ranks without a trace, and must agree with a whole search.
    overall = (35 * tuning.tuned_on.b + 23 * tuning.held_out.b) / 58
    assert overall == pytest.approx(tuned.metrics["ndcg@10"])
    assert demo.tune(QUOTED, profile=BAD, trials=30).profile == tuning.profile


def test_a_gain_within_noise_is_called_so(demo):
    tuning = demo.tune(QUOTED, trials=40)
    assert tuning.held_out.is_within_noise
    assert "within noise" in tuning.verdict or "Keep the profile" in tuning.verdict


def test_too_few_questions_are_refused(demo):
    few = QuestionSet("few", demo.question_sets.get(QUOTED).questions[:3])
    with pytest.raises(NotFoundError, match="needs 10 labelled questions"):
        demo.tune(few)
    with pytest.raises(NotFoundError, match="unanswerable"):
        demo.sweep_gate(few)


def test_a_point_of_the_sweep_is_what_asking_then_does(demo):
    every = demo.question_sets.get(QUOTED).questions
    some = (*every[:4], *[each for each in every if not each.answerable][::3])
    sweep = demo.sweep_gate(QuestionSet("some", some))
    assert (sweep.points[0].wrong_answers, sweep.points[0].wrong_refusals) == (4, 0)
    point, wrong = sweep.balanced, {True: 0, False: 0}
    for question in some:
        answer = demo.ask(question.text, mode="quote", profile=Profile(gate=point.gate))
        wrong[question.answerable] += (answer.layer == "refused") == question.answerable
    assert (wrong[False], wrong[True]) == (point.wrong_answers, point.wrong_refusals)
    assert point.wrong_answers < 4
