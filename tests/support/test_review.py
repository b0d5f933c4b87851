import json

import pytest

from rag import ModelUnavailableError, NotFoundError
from rag.core.config.paths import DEMO_FOLDER
from rag.models.cross_encoder import Entailment
from tests.helpers.files import found, write

CAP = "What is the nightly hotel cap for field work?"
DOGS = ("Can I bring my dog to the office?", "Are dogs allowed in the office?")
SHIPPING = {
    "s1": ("How long does shipping take?", "Shipping takes three days within the country."),
    "s2": ("What does shipping cost?", "Shipping costs £4, and is free on large orders."),
    "s3": ("Do you ship abroad?", "We ship to Europe and to Zanzibar by courier."),
    "s4": ("How do I track my shipment?", "A tracking link is mailed when the order ships."),
    "s5": ("Is express shipping available?", "Express shipping delivers on the next day."),
    "p1": ("How do I reset my password?", "Use the link on the sign-in page."),
}


def review(workbench):
    workbench.jobs.run(workbench.review.task())


def entries(folder, records):
    rows = ({"id": id_, "question": q, "answer": a} for id_, (q, a) in records.items())
    return write(folder, "faq.jsonl", "\n".join(map(json.dumps, rows)))


def test_every_shortfall_is_a_gap_grouped_by_meaning(scripted, fake_ollama):
    for question in (*DOGS, DOGS[0], "How tall is a giraffe?"):
        scripted.ask(question, mode="quote")
    scripted.ask("Who leads Project Kestrel? What is a sonnet?", mode="quote")
    fake_ollama.pieces = ["Project Limpet is led by Zorro Quux. [1]"]
    scripted.ask("Who leads Project Limpet?")
    disliked = scripted.ask(CAP, mode="quote")
    scripted.question_sets.rate(disliked, False)
    scripted.evaluate_answers(DEMO_FOLDER, mode="quote", most=3)
    first, *rest = scripted.gaps.listing()
    assert (first.wordings, first.count) == (DOGS, 3)
    assert {gap.question: gap.causes for gap in rest} == {
        "How tall is a giraffe?": {"refused": 1},
        "What is a sonnet?": {"missed": 1},
        "Who leads Project Limpet?": {"unverified": 1},
        CAP: {"thumbs_down": 1},
    }
    assert scripted.gaps.rerun(rest[0].id)[0] is False  # the same answer settles no thumbs-down
    scripted.question_sets.rate(disliked, None)
    assert len(scripted.gaps.listing()) == 4


def test_a_gap_closes_by_an_answer_or_by_a_document(demo_copy, workbench, tmp_path):
    for question in (*DOGS, DOGS[0], "How tall is a giraffe?"):
        workbench.ask(question)
    dogs, giraffe = workbench.gaps.listing()
    workbench.gaps.answer(dogs.id, "Yes, on Fridays.", links=["https://a.test/dogs"])
    answer = workbench.ask(DOGS[1])
    assert (answer.layer, answer.text, len(answer.media)) == ("fixed", "Yes, on Fridays.", 1)
    assert workbench.gaps.rerun(giraffe.id)[0] is False
    workbench.ingest(write(tmp_path, "zoo.txt", "A giraffe is five metres tall."))
    assert workbench.gaps.rerun(giraffe.id)[0] is True
    assert workbench.gaps.listing() == []
    with pytest.raises(NotFoundError, match="no open gap"):
        workbench.gaps.dismiss(dogs.id)


def test_the_demos_conflict_is_found_with_no_llm_and_a_ruling_holds(demo_copy, workbench):
    assert set(workbench.conflicts.states().values()) == {"not checked"}
    assert "rests on an open conflict" in workbench.ask(CAP, mode="quote").notes[-1]
    review(workbench)
    [conflict] = workbench.conflicts.listing()
    assert "£140" in conflict.reason
    assert "£175" in conflict.reason
    states = list(workbench.conflicts.states().values())
    assert (states.count("conflict"), states.count("not checked")) == (2, 0)
    workbench.conflicts.rule(
        conflict.id, "first" if "£140" in conflict.first.sentence else "second"
    )
    workbench.jobs.run(workbench.tasks.reindex("field-work-handbook.md"))
    answer = workbench.ask(CAP, mode="quote")
    assert "£140" in answer.text
    assert "£175" not in answer.text
    assert answer.conflicts == ()
    assert "travel-policy.md prevails" in answer.notes[-1]
    aside = workbench.ask("Do you allow dogs?", mode="quote")
    found = {each.passage.document for each in aside.trace.results}
    assert "policies/field-work-handbook.md" in found
    assert "prevails" not in str(aside.notes)
    assert "£55" in workbench.ask("What is the offshore allowance?", mode="quote").text
    workbench.conflicts.rule(conflict.id, None)
    stored = workbench.ask(CAP, mode="quote", conversation=workbench.history.start())
    assert stored.conflicts == (conflict.id,)
    workbench.purge("travel-policy.md")
    assert workbench.conflicts.listing() == []
    assert b"140 per" not in workbench.settings.store.path.read_bytes()


def test_a_documents_summary_gives_the_side_that_prevails(workbench, tmp_path):
    policy = "# Returns policy\n\nGoods may be returned within 30 days of delivery.\n\n"
    policy += "## Condition\n\nThey must be unused, and in their own packaging."
    notice = "# Notice to customers\n\nGoods may be returned within 14 days of delivery."
    workbench.ingest([write(tmp_path, "returns.md", policy), write(tmp_path, "notice.md", notice)])
    review(workbench)
    [conflict] = workbench.conflicts.listing()
    workbench.conflicts.rule(conflict.id, "first" if "14" in conflict.first.sentence else "second")
    summary = workbench.ask("Summarise the returns policy")
    assert ("14 days" in summary.text, "30 days" in summary.text) == (True, False)
    assert {x.passage.document for x in summary.sources if x.cited} == {"returns.md", "notice.md"}
    assert "notice.md prevails" in summary.notes[-1]


def test_a_wording_that_the_answer_does_not_cover_stays_open(demo_copy, workbench):
    for question in DOGS:
        workbench.ask(question, mode="quote")
    [gap] = workbench.gaps.listing()
    first = workbench.gaps.answer(gap.id, "On Fridays.", question=DOGS[1], wordings=[DOGS[1]])
    [rest] = workbench.gaps.listing()
    assert rest.wordings == DOGS[:1]
    assert workbench.gaps.answer(rest.id, "Ask first.") != first


@pytest.mark.parametrize(
    ("question", "gap"),
    [
        ("Is there a loyalty club, and how do I join it?", "How do I join the loyalty club?"),
        ("When does the choir meet? How do I join it?", "How do I join it? (choir meet)"),
    ],
)
def test_the_gap_from_a_compound_question_stands_alone(demo_copy, workbench, question, gap):
    workbench.ask(question, mode="quote")
    assert gap in [wording for each in workbench.gaps.listing() for wording in each.wordings]


PETS = {
    "a": ("Are pets allowed in the shop?", "Pets are allowed in the shop."),
    "b": ("May I bring pets into the shop?", "Pets are not allowed in the shop."),
    "c": ("Can I cancel before shipping?", "Cancelling an order costs £5."),
    "d": ("Can I cancel after shipping?", "Cancelling an order costs £15."),
    "e": ("How long may I return goods?", "Goods may be returned within 14 days."),
    "f": ("What is the time for returns?", "Goods may be returned within two weeks."),
    "g": ("Can I change my order?", "Yes, within 1 hour."),
    "h": ("Can I cancel my order?", "Yes, within 24 hours."),
}


def test_opposite_policies_clash_and_the_loser_is_no_fixed_reply(workbench, tmp_path, monkeypatch):
    def down(*_):
        raise ModelUnavailableError("No model.")

    workbench.ingest(entries(tmp_path, PETS))
    with monkeypatch.context() as patch:
        patch.setattr(Entailment, "contradiction", down)
        review(workbench)
    assert list(workbench.conflicts.states().values()).count("not checked") == 2
    review(workbench)
    [conflict] = workbench.conflicts.listing()
    assert (conflict.found_by, conflict.first.passage.document) == ("entailment", "a")
    assert workbench.ask(PETS["a"][0]).conflicts == (conflict.id,)
    workbench.conflicts.rule(conflict.id, "second")
    assert workbench.ask(PETS["a"][0]).text == "Pets are not allowed in the shop. [1]"


def test_two_answers_to_one_question_clash_and_a_summary_heeds_the_ruling(workbench, tmp_path):
    workbench.ingest(entries(tmp_path, SHIPPING | {"s6": (SHIPPING["s1"][0], "About 9 days.")}))
    review(workbench)
    [conflict] = workbench.conflicts.listing()
    assert workbench.ask("Tell me about shipping", mode="quote").conflicts == (conflict.id,)
    workbench.conflicts.rule(conflict.id, "first" if "9" in conflict.first.sentence else "second")
    text = workbench.ask("Tell me about shipping", mode="quote").text
    assert "9 days" in text
    assert "three days" not in text


@pytest.mark.parametrize(
    ("verdict", "finders"),
    [
        ((True, PETS["a"][1], PETS["b"][1]), ["granite4:micro-h"]),
        ((False, "", ""), []),
        ((True, "A sentence of its own.", PETS["b"][1]), ["entailment"]),
    ],
)
def test_the_llm_decides_if_it_quotes_truly(
    open_workbench, fake_ollama, tmp_path, verdict, finders
):
    workbench = open_workbench(llm={"base_url": fake_ollama.url})
    keys = ("conflict", "first_sentence", "second_sentence")
    fake_ollama.plan = {"reasoning": "So.", **dict(zip(keys, verdict, strict=True))}
    workbench.ingest(entries(tmp_path, {id_: PETS[id_] for id_ in "ab"}))
    assert fake_ollama.requests == []  # the write waited for no check
    review(workbench)
    assert [each.found_by for each in workbench.conflicts.listing()] == finders


def test_a_topic_gets_a_summary_that_follows_its_entries(workbench, tmp_path):
    workbench.ingest(entries(tmp_path, SHIPPING))
    while task := workbench.review.due():
        workbench.jobs.run(task)
    [topic] = workbench.topics.listing()
    assert sorted(topic.cites) == [*SHIPPING][:5]
    assert "by courier. (s3)" in topic.text
    [best, *_] = workbench.search("Tell me about shipping").results
    assert best.passage.kind == "summaries"
    assert best.rules[0].amount == pytest.approx(
        0.4 * sum(x.share for x in best.lanes.values()), abs=0.05
    )
    assert not any(each.rules for each in workbench.search("shipping cost").candidates)
    assert workbench.ask("Tell me about shipping", mode="quote").text == f"{topic.text} [1]"
    workbench.ingest(
        entries(tmp_path, SHIPPING | {"s1": (SHIPPING["s1"][0], "Shipping takes a week.")})
    )
    assert workbench.topics.listing() == []
    workbench.jobs.run(workbench.review.due())
    assert "a week" in workbench.topics.listing()[0].text
    workbench.ask("Give me an overview of shipping", conversation=workbench.history.start())
    assert workbench.check().ok
    workbench.purge("s3")
    assert b"Zanzibar" not in workbench.settings.store.path.read_bytes()
    assert len(found(workbench.search("shipping", top_k=20))) == 5


def test_a_written_summary_keeps_only_what_its_entries_support(
    open_workbench, fake_ollama, tmp_path
):
    workbench = open_workbench(llm={"base_url": fake_ollama.url})
    fake_ollama.pieces = ["We ship to Europe and to Zanzibar. [1] Shipping costs £99. [2]"]
    workbench.ingest(entries(tmp_path, SHIPPING))
    review(workbench)
    [topic] = workbench.topics.listing()
    assert topic.text.startswith("- We ship to Europe and to Zanzibar. (s3)\n")
    assert "£99" not in topic.text
    assert "£4" in topic.text
    assert topic.model == "granite4:micro-h"


def test_a_conversation_deleted_during_its_answer_leaves_no_gap(scripted, fake_ollama):
    fake_ollama.pieces = ["Project Limpet is led by Zorro Quux. [1]"]
    conversation = scripted.history.start()
    with pytest.raises(NotFoundError, match="no conversation"):
        scripted.ask(
            "Who leads Project Limpet?",
            conversation=conversation,
            on_sources=lambda _: scripted.history.delete(conversation),
        )
    assert scripted.gaps.listing() == []
