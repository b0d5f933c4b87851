import shutil
from datetime import datetime, timedelta

import pytest

from rag import Label, Profile, Question, QuestionSet, SearchError, SettingsError
from rag.answer.verify.meaning_changes import meaning_change
from rag.support.desk_translations import desk_translation_for
from store.support import handoffs
from tests.helpers.files import found, write

BEFORE = "Can I cancel my order before it has shipped?"
UNKNOWN = ("Who won the chess olympiad?", "How tall is a giraffe?", "What is a sonnet?")
FAQ = """id,question,answer,image,link,status
pay,How can I pay?,We take cards and bank transfers.,https://a.test/cards.png,,
map,Where is your shop?,Our shop is at 3 Mill Lane.,,https://a.test/map,
park,Is there parking?,There is parking behind our shop.,https://a.test/park.png,,
gift,Do you sell gift vouchers?,Yes.,,,Needs review
"""
ON = {"handoff": True, "code_word": "real person", "intents": ["complaint"]}


@pytest.fixture
def desk(workbench, tmp_path):
    assert workbench.ingest(write(tmp_path, "faq.csv", FAQ), collection="faq").ok
    return workbench


def test_a_near_question_gets_the_entrys_own_words(demo):
    answer = demo.ask("can i cancel my order before it has been shipped")
    assert (answer.layer, answer.text) == ("fixed", demo.show("faq-01")[0].text)
    assert 0.9 < answer.similarity < 1
    assert demo.ask(BEFORE.replace("before", "after")).sources[0].passage.document == "faq-02"
    quoted = demo.ask(BEFORE, profile=Profile(fixed_reply=0))
    assert quoted.layer == "quoted"
    assert quoted.text.startswith(f"“{BEFORE}” ")


@pytest.mark.parametrize(
    "question",
    [
        "Can't I cancel my order before it has shipped?",
        "What does error E18 mean?",
        f"{BEFORE} How long does delivery take?",
    ],
)
def test_a_question_that_differs_gets_no_fixed_reply(demo, question):
    assert demo.ask(question, profile=Profile(fixed_reply=0.6)).layer != "fixed"


@pytest.mark.parametrize(
    ("one", "other", "how"),
    [
        ("Can I cancel before shipping?", "Can I cancel after shipping?", "opposites"),
        ("How do I subscribe?", "How do I unsubscribe?", "opposites"),
        ("How do I turn alerts on?", "How do I turn alerts off?", "opposites"),
        ("Return it in 2 weeks?", "Return it in two months?", "a number"),
        ("Kann ich bar zahlen?", "Kann ich nicht bar zahlen?", "a negation"),
        ("Do you ship to Austria?", "Do you ship to Australia?", "a name"),
        ("Change euros to dollars?", "Change dollars to euros?", "their direction"),
        ("Why arent my points shown?", "Why are my points shown?", "a negation"),
        ("Why can't I pay without a code?", "Why can't I pay with a code?", "a negation"),
        ("A one month warranty?", "A one year warranty?", "a number"),
        ("Is it free over €50?", "Is it free over $50?", "a number"),
        ("Is it free for $50?", "Is it free over $50?", "a number"),
        ("Does it fit the A100?", "does it fit the b100", "a number"),
        ("Cancel before it ships?", "Cancel when it has already shipped?", "opposites"),
        ("open on sunday", "Open on Saturday?", "opposites"),
        ("What if it is too big?", "What if it is too small?", "opposites"),
        ("Was I overcharged?", "Was I undercharged?", "opposites"),
        ("发货前可以取消吗", "发货后可以取消吗", "opposites"),
        ("A 1 year warranty for 50?", "A one year warranty for $50?", ""),
        ("Return it in 2 weeks?", "Can I return one in two weeks?", ""),
        ("How do I delete my account?", "How can I remove my account?", ""),
    ],
)
def test_differences(one, other, how):
    assert meaning_change(one, other).partition(" (")[0] == how


def test_a_draft_or_a_scrap_gets_none_and_a_long_answer_comes_whole(desk, tmp_path):
    steps = "\n\n".join(f"Step {n}: turn the dial, and wait for the light." for n in range(60))
    desk.ingest(
        write(tmp_path, "b.csv", f'question,answer\nHow do I reset it?,"{steps}"\nHi?,Hello.')
    )
    assert desk.ask("How do I reset it?").text == steps
    assert desk.ask("Hi?").layer != "fixed" != desk.ask("Do you sell gift vouchers?").layer


def test_a_draft_is_in_no_answer_or_note_unless_it_is_asked_for(desk, tmp_path):
    draft = (
        "old,Is there parking?,There is no parking behind our shop.,https://a.test/no.png,,draft"
    )
    desk.ingest(write(tmp_path, "faq.csv", f"{FAQ}{draft}\n"), collection="faq")
    desk.jobs.run(desk.review.task())
    assert len(desk.conflicts.listing()) == 1
    for question in ("Is there parking?", "Can I park behind the shop?", "Summarise parking"):
        answer = desk.ask(question)
        assert "no parking" not in str(
            (answer.text, answer.notes, answer.sources, answer.near_misses)
        )
        assert "no.png" not in str(answer.media)
    assert desk.ask("Do you sell gift vouchers?").layer == "refused"
    assert "Yes." in desk.ask("Do you sell gift vouchers?", drafts=True).text
    assert "no parking" in desk.ask("Is there parking?", metadata={"status": "draft"}).text
    assert desk.search("gift vouchers").passages[0].document == "gift"


def test_another_wording_is_found_and_the_newer_of_two_entries_wins(desk, tmp_path):
    rows = "".join(f"Where is parcel depot {n}?,The parcel is there.,\n" for n in range(12))
    rows += "Is tracking offered?,Yes.,Where is my parcel?\nHow can I pay?,In cash only.,"
    desk.ingest(write(tmp_path, "b.csv", f"question,answer,also_asked\n{rows}"))
    assert desk.ask("Where is my parcel?").text == "Yes."
    assert desk.ask("How can I pay?").text == "In cash only."


def test_the_sweep_counts_right_and_wrong_fixed_replies(desk):
    questions = (
        Question("a", "How can I pay?", (Label("pay"),)),
        Question("b", "Where is your shop located?", answerable=False),
    )
    sweep = desk.sweep_fixed(QuestionSet("s", questions))
    assert (sweep.points[0].right, sweep.points[0].wrong) == (1, 1)
    assert (sweep.lowest().right, sweep.lowest().wrong) == (1, 0)


def test_media_is_attached_for_each_part_by_its_own_score(desk):
    assert [each.address for each in desk.ask("How can I pay?").media] == [
        "https://a.test/cards.png"
    ]
    question = "Where is your shop? Do you take bank transfers?"
    parts = desk.ask(question, mode="quote").parts
    assert [[each.address[15:] for each in part.media] for part in parts] == [
        ["map"],
        ["cards.png"],
    ]
    assert desk.ask(question, mode="quote", profile=Profile(media=1)).media == ()


def test_a_shared_file_is_merged_by_rank_and_left_as_it_is(desk, demo_file, tmp_path):
    shared = shutil.copy(demo_file, tmp_path / "shared.duckdb")
    before, profile = shared.read_bytes(), Profile(private="faq", shared_file="shared.duckdb")
    results = desk.search("Who leads Project Kestrel?", profile=profile).results
    assert [each.side for each in results[:4]] == ["shared", "private"] * 2
    assert (results[0].rrf, results[0].passage.store) == (1 / 61, "shared.duckdb")
    answer = desk.ask(
        "Who leads Project Kestrel?", profile=profile, conversation=desk.history.start()
    )
    assert "Ingrid Solvang" in answer.text
    assert desk.history.turn(answer.id).sources[0].standing == "stored"
    assert desk.ask(BEFORE, profile=profile).layer == "fixed"
    assert shared.read_bytes() == before
    lost = profile.replace(shared_file="none.duckdb")
    assert "There is no database" in desk.search("pay", profile=lost).warnings[0]
    assert not (tmp_path / "none.duckdb").exists()
    with pytest.raises(SearchError, match="The shared collection failed"):
        desk.search("pay", profile=lost.replace(strict=True))


def test_a_pair_reads_no_third_collection(desk, tmp_path):
    for name in ("ours", "theirs"):
        path = write(tmp_path, f"{name}.md", f"# Fees\n\nThe fee of {name} is paid by card.")
        desk.ingest(path, collection=name)
    profile = Profile(private="ours", shared="faq", top_k=20)
    assert set(found(desk.search("pay the fee", profile=profile))) == {
        "ours.md",
        "pay",
        "map",
        "park",
        "gift",
    }
    assert "theirs" not in desk.ask("Summarise theirs.md", profile=profile).text


def test_handoff_is_off_by_default(desk):
    conversation = desk.history.start()
    layers = [desk.ask(each, conversation=conversation).layer for each in UNKNOWN]
    assert (layers, desk.handoffs.listing()) == (["refused"] * 3, [])


def test_fallbacks_hand_off_and_a_person_replies_and_resumes(desk):
    desk.preferences.save({"desk": ON | {"fallback": "Sorry."}})
    options = {"conversation": desk.history.start(), "settings": desk.preferences.changes()}
    _, first, second = (desk.ask(each, **options) for each in ("Hello there!", *UNKNOWN[:2]))
    assert (first.text, second.layer) == ("Sorry.", "handoff")
    [handoff] = desk.handoffs.listing()
    assert handoff.trigger == "fallbacks"
    assert UNKNOWN[0] in handoff.summary
    assert desk.ask("How can I pay?", **options).text == ""
    desk.handoffs.reply(handoff.id, "By card.")
    desk.handoffs.resume(handoff.id)
    desk.ask(UNKNOWN[2], **options)  # the count has started anew
    layers = [each.layer for each in desk.history.answers(options["conversation"])]
    assert layers == ["ignored", "refused", "handoff", "paused", "person", "refused"]
    assert b"By card." in desk.history.export(options["conversation"])
    assert desk.handoffs.listing() == []
    desk.handoffs.reply(handoff.id, "Or by cheque.", closed_too=True)
    assert desk.history.answers(options["conversation"])[-1].text == "Or by cheque."
    assert desk.ask("How can I pay?", **options).layer == "fixed"


def test_a_code_word_hands_off_at_once_and_the_pause_runs_out(desk):
    answer = desk.ask("Get me a REAL person!", settings={"desk": ON})
    with desk._database.record() as cursor:
        handoffs.pause_until(cursor, answer.handoff, datetime.now() - timedelta(seconds=1))
    assert desk.ask("How can I pay?", conversation=answer.conversation).layer == "fixed"
    assert [each.trigger for each in desk.handoffs.listing()] == ["code_word"]


@pytest.mark.parametrize(
    ("verdict", "trigger", "text"),
    [
        ({"intent": "complaint", "reply": "A colleague takes over."}, "intent", "A colleague"),
        ({"intent": "none", "reply": "You get $50 back."}, "struggling", "I'm passing this"),
        ({"intent": "complaint", "needs_handoff": False}, None, "Yes. Before"),
        ({"intent": "off the list"}, None, "Yes. Before"),
    ],
)
def test_the_model_decides_through_a_strict_schema(scripted, fake_ollama, verdict, trigger, text):
    fake_ollama.plan = {"reasoning": "So.", "needs_handoff": True, "reply": ""} | verdict
    assert scripted.ask(BEFORE, settings={"desk": ON}).text.startswith(text)
    assert [each.trigger for each in scripted.handoffs.listing()] == ([trigger] if trigger else [])
    [schema] = [
        x["format"] for x in fake_ollama.requests if "needs_handoff" in str(x.get("format"))
    ]
    assert schema["required"] == ["reasoning", "needs_handoff", "intent", "reply"]
    assert schema["properties"]["intent"]["enum"] == ["complaint", "none"]


def test_with_no_model_an_intent_is_told_by_its_words(desk):
    assert desk.ask("I have no complaints.", settings={"desk": ON}).layer != "handoff"
    desk.ask("I have two complaints.", settings={"desk": ON})
    assert desk.handoffs.listing()[0].intent == "complaint"


def test_an_image_is_dealt_with_as_set(desk):
    def send(images, question=""):
        return desk.ask(question, image=b"png", settings={"desk": ON | {"images": images}})

    assert send("ask").text == "I can't see images. Please describe it in words."
    assert (send("ignore").layer, send("ignore", "How can I pay?").layer) == ("ignored", "fixed")
    assert desk.handoffs.image(send("handoff").handoff) == b"png"


def test_an_image_follows_the_scenario_that_the_talk_is_latest_about(desk):
    settings = {"desk": ON | {"image_scenarios": "pay: ignore, damaged parcel : handoff"}}
    options = {"conversation": desk.history.start(), "settings": settings, "image": b"png"}
    assert desk.ask("", **options).layer == "clarify"
    desk.ask("How can I pay?", **options | {"image": None})
    assert desk.ask("", **options).layer == "ignored"
    assert desk.ask("My parcel came damaged", **options).layer == "handoff"
    with pytest.raises(SettingsError, match="damaged: handoff"):
        desk.ask("", image=b"png", settings={"desk": {"image_scenarios": ["damaged"]}})


@pytest.mark.parametrize(
    ("tried", "brief"),
    [("Nothing.", "Wanted: A person.\nTried: Nothing.\nOpen: All."), ("It offered $50.", "")],
)
def test_the_model_briefs_the_person_unless_it_adds_a_number(scripted, fake_ollama, tried, brief):
    fake_ollama.plan = {"wanted": "A person.", "tried": tried, "open": "All."}
    scripted.ask("Get me a real person", settings={"desk": ON})
    assert [each.brief for each in scripted.handoffs.listing()] == [brief]


@pytest.mark.parametrize(
    ("message", "language"),
    [
        ("請問這個商品還有貨嗎？", "zh-Hant"),
        ("请问这个商品还有货吗？", "zh"),
        ("この商品の在庫はありますか？", "ja"),
        ("이 상품 재고가 있나요?", "ko"),
        ("สินค้านี้ยังมีของไหม", "th"),
    ],
)
def test_the_desk_speaks_the_customers_language_even_to_a_bare_image(desk, message, language):
    conversation = desk.history.start()
    desk.ask(message, conversation=conversation)
    for _ in range(2):
        reply = desk.ask("", image=b"png", conversation=conversation)
        assert reply.text == desk_translation_for(language).describe_image
    assert reply.text != desk_translation_for("en").describe_image
