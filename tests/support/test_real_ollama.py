"""The real server takes each of the desk's schemas and prompts, and its replies are understood."""

import json

import pytest

from rag import Label, Question, QuestionSet
from rag.models.llm import Llm
from tests.helpers.files import write
from tests.helpers.needs import real_ollama

ENTRIES = """id,question,answer,category
a,Are pets allowed in the shop?,Pets are allowed in the shop.,Visits
b,May pets come into the shop?,Pets are not allowed in the shop.,Visits
c,Where is the shop?,The shop is at 3 Mill Lane.,Visits
"""


@pytest.fixture
def desk(open_workbench, tmp_path):
    llm = real_ollama() | {"temperature": 0, "max_tokens": 160}
    workbench = open_workbench(llm=llm, review={"topic_entries": 3})
    assert workbench.ingest(write(tmp_path, "faq.csv", ENTRIES)).ok
    return workbench


@pytest.fixture
def verdicts(monkeypatch):
    """Collect what the model replies under a schema."""
    found, reply = [], Llm.reply

    def noted(self, messages, *, schema=None):
        text = reply(self, messages, schema=schema)
        found.extend([json.loads(text)] if schema else [])
        return text

    monkeypatch.setattr(Llm, "reply", noted)
    return found


def test_it_judges_a_conflict_and_summarises_a_topic(desk, verdicts):
    desk.jobs.run(desk.review.task())
    assert {"conflict", "first_sentence"} <= verdicts[0].keys()
    assert "not checked" not in desk.conflicts.states().values()
    sides = [
        {x.first.passage.document, x.second.passage.document} for x in desk.conflicts.listing()
    ]
    assert sides in ([], [{"a", "b"}])  # so small a model may be wrong, but must quote truly
    [topic] = desk.topics.listing()
    assert "Mill Lane" in topic.text


def test_it_decides_on_a_handoff(desk, verdicts):
    settings = {"desk": {"handoff": True, "intents": ["complaint"]}, "answer": {"plan": False}}
    answer = desk.ask("I have a complaint: my order came broken!", settings=settings)
    verdict = verdicts[0]
    assert verdict["intent"] in ("complaint", "none")
    reasons = [each.reasoning for each in desk.handoffs.listing()]
    assert (answer.layer == "handoff") == bool(reasons)
    assert not verdict["needs_handoff"] or reasons == [verdict["reasoning"]]


def test_it_briefs_the_person_who_takes_over(desk, verdicts):
    desk.ask(
        "My kettle came broken. Operator!",
        settings={"desk": {"handoff": True, "code_word": "operator"}},
    )
    assert [each.keys() for each in verdicts] == [{"wanted", "tried", "open"}]
    assert desk.handoffs.listing()[0].brief.startswith("Wanted: ")


def test_its_answers_are_evaluated(desk):
    question = Question("q", "Which lane is the shop in?", (Label("c"),), answers=("Mill Lane",))
    run = desk.evaluate_answers(
        QuestionSet("one", (question,)), profile=desk.profile().replace(gate=0, fixed_reply=0)
    )
    assert (run.model, run.metrics["match"]) == (desk.settings.llm.model, 1)
    assert run.first_token_ms["p50"] > 0
