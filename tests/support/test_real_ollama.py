"""The real server takes each of the desk's schemas and prompts, and its replies are understood."""

import pytest

from rag import Label, Question, QuestionSet
from tests.helpers.files import write
from tests.helpers.needs import real_ollama

ENTRIES = """id,question,answer,category
a,Are pets allowed in the shop?,Pets are allowed in the shop.,Visits
b,May pets come into the shop?,Pets are not allowed in the shop.,Visits
c,Where is the shop?,The shop is at 3 Mill Lane.,Visits
"""


@pytest.fixture
def desk(open_workbench, tmp_path):
    llm = real_ollama() | {"temperature": 0, "max_tokens": 40}
    workbench = open_workbench(llm=llm, review={"topic_entries": 3})
    assert workbench.ingest(write(tmp_path, "faq.csv", ENTRIES)).ok
    return workbench


def test_it_judges_a_conflict_and_summarises_a_topic(desk):
    desk.jobs.run(desk.review.task())
    assert "not checked" not in desk.conflicts.states().values()
    sides = [
        {x.first.passage.document, x.second.passage.document} for x in desk.conflicts.listing()
    ]
    assert sides in ([], [{"a", "b"}])  # so small a model may be wrong, but must quote truly
    [topic] = desk.topics.listing()
    assert "Mill Lane" in topic.text


def test_it_decides_on_a_handoff(desk):
    settings = {"desk": {"handoff": True, "intents": ["complaint"]}, "answer": {"plan": False}}
    answer = desk.ask("I have a complaint: my order came broken!", settings=settings)
    [handoff] = desk.handoffs.listing()
    assert (answer.layer, bool(handoff.reasoning)) == ("handoff", True)


def test_its_answers_are_evaluated(desk):
    question = Question("q", "What is the street address?", (Label("c"),), answers=("Mill Lane",))
    run = desk.evaluate_answers(
        QuestionSet("one", (question,)), profile=desk.profile().replace(gate=0)
    )
    assert (run.model, run.metrics["match"]) == (desk.settings.llm.model, 1)
    assert run.first_token_ms["p50"] > 0
