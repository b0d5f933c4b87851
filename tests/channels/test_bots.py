"""What a bot publishes, and what its merchant's staff can do for a customer."""

import pytest

from rag import SettingsError
from rag.conversation.reply_language import reply_language
from rag.core.access import Viewer
from rag.serve.auth.access import OWNER
from rag.serve.messages.channels import PreviewReplyRequest
from rag.support.pleasantries import reply_to_pleasantry
from tests.channels.conftest import PAID, PAY, stored, texts
from tests.helpers.platforms import (
    PHOTO,
    line_event,
    line_post,
    meta_event,
    meta_post,
    until,
)


def test_a_bot_publishes_only_what_was_chosen_for_it(database, open_workbench):
    workbench = open_workbench(llm={"model": ""})
    bots, profiles = workbench.bots, workbench.profiles
    workbench.merchants.save("zed", ["zed-accounts", "zed-faq"])
    assert bots.profile_of(bots.save("zed", "help", {})).private == ""

    for name, private in (("support", "delivery"), ("other", "returns")):
        profiles.save(name, workbench.profile().replace(private=private))
    bots.save("default", "default", {"profile": "support"})
    edited = workbench.profile().replace(private="documents", shared="board", top_k=3)
    profiles.save("support", edited, replace=True)
    followed = bots.profile_of(bots.save("default", "default", {"language": "de"}))
    assert (followed.private, followed.shared, followed.top_k) == ("delivery", "", 3)
    with pytest.raises(SettingsError, match="The bot default uses support"):
        bots.require_unused(Viewer(), "support")
    moved = bots.save("default", "default", {"profile": "other"})
    assert bots.profile_of(moved).private == "returns"


def test_a_channel_says_what_it_opens_and_when_its_bot_cannot_answer(http):
    def first():
        return http.get("/channels?merchant=acme").json()["channels"][0]

    http.post("/merchants", json={"name": "acme", "collections": ["faq"], "shared": ["later"]})
    http.post("/bots", json={"merchant": "acme", "bot": "help", "search": {"shared": "later"}})
    assert first()["collections"] == ["faq", "later"]
    assert http.post("/ask", json={"question": PAY, "bot": "acme/help"}).json()["layer"] == "fixed"
    http.post("/merchants", json={"name": "acme", "collections": ["faq"]})
    assert "Its bot cannot answer" in first()["channel"]["problem"]


def test_staff_take_over_see_all_that_is_sent_and_erase_the_conversation(http, platforms):
    workbench = http.host.workbench()
    workbench.keys.add("ops", "admin")
    staff = {"Authorization": f"Bearer {workbench.keys.add('staff', 'user', merchant='acme')}"}
    http.hook("facebook", meta_post(meta_event("7", PAY)))
    platforms.wait_for("7")
    [sent] = http.get("/deliveries", headers=staff).json()["deliveries"]
    named, path = {"conversation": sent["conversation"]}, f"/conversations/{sent['conversation']}"
    handoff = http.post("/handoffs/take", json=named, headers=staff).json()
    assert (sent["customer"], handoff["customer"]) == ("7", "7")

    photo = {"type": "image", "payload": {"url": f"{platforms.url}/photo"}}
    share = {"type": "share", "payload": {"url": "https://shop.example/kettle"}}
    http.hook("facebook", meta_post(meta_event("7", {"attachments": [photo, photo, share]})))
    until(lambda: "share: https://shop.example/kettle" in http.get(path, headers=staff).text)
    assert workbench.handoffs.images(handoff["id"]) == [PHOTO, PHOTO]
    http.post("/handoffs/reply", json={"id": handoff["id"], "text": "No cheques."}, headers=staff)
    assert texts(platforms.wait_for("7", 2)) == [PAID, "No cheques."]

    http.delete(path, headers=staff).raise_for_status()
    assert stored(http, "user_images") == stored(http, "customers") == []


def test_taking_over_pauses_the_customers_latest_conversation_anew(http, platforms):
    workbench = http.host.workbench()
    workbench.bots.save("acme", "help", {"desk": {"handoff": False}})
    for count in (1, 2):
        with workbench._database.record() as cursor:
            cursor.execute("UPDATE customers SET heard_at = heard_at - INTERVAL 25 HOUR")
        http.hook("facebook", meta_post(meta_event("7", PAY)))
        platforms.wait_for("7", count)
    latest, older = (x["conversation"] for x in http.get("/deliveries").json()["deliveries"])
    taken = workbench.handoffs.take_over(older)
    assert taken.conversation == latest != older
    with workbench._database.record() as cursor:
        cursor.execute("UPDATE handoffs SET paused_until = created_at")
    assert workbench.handoffs.take_over(latest).is_pausing
    photo = {"type": "image", "payload": {"url": f"{platforms.url}/photo"}}
    http.hook("facebook", meta_post(meta_event("7", {"attachments": [photo]})))
    until(lambda: workbench.handoffs.images(taken.id) == [PHOTO])


def test_a_person_gets_the_photos_from_before_each_handoff(database, open_workbench):
    desk = {"handoff": True, "code_word": "operator", "pause_minutes": 1e-6}
    workbench = open_workbench(llm={"model": ""}, desk=desk)
    within, handoffs = {"conversation": workbench.history.start()}, []
    for image in (b"crack", b"receipt"):
        assert workbench.ask("", image=image, **within).layer == "clarify"
        handoffs.append(workbench.ask("Operator", **within).handoff)
    assert workbench.handoffs.images(handoffs[1]) == [b"crack", b"receipt"]
    assert [each.has_image for each in workbench.handoffs.listing()] == [True]


def test_the_preview_shows_the_code_word_and_an_emoji_as_a_customer_gets_them(http):
    def preview(message):
        asked = PreviewReplyRequest(merchant="acme", bot="help", message=message)
        return texts(http.host.service(OWNER).preview_reply(asked).messages["line"])

    assert "to a person" in preview("Operator, please")[0]
    assert preview("👍") == stored(http, "handoffs") == []


def test_a_refused_token_shows_on_its_channel(http, platforms):
    platforms.faults.append((400, {"error": {"code": 190}}))
    http.hook("facebook", meta_post(meta_event("7", PAY)))
    until(troubled := http.host.service(OWNER).troubled_channels)
    assert "refused the access token" in troubled()[0].problem


def test_the_english_embedder_gives_no_fixed_reply_to_another_chinese_question(workbench):
    entries = "id,question,answer\nz1,可以退貨嗎？,七天內可以退貨。\nz2,門市幾點開？,上午十點。\n"
    workbench.upload([("zh.csv", entries.encode())])
    asked = ("運費多少錢？", "可以刷卡嗎？", "可以退貨嗎？")
    assert [workbench.ask(x, mode="quote").layer == "fixed" for x in asked] == [False, False, True]


def test_a_place_keeps_its_address(http, platforms):
    place = {"type": "location", "address": "1 Mill Lane", "latitude": 51.5, "longitude": 0.1}
    http.hook("line", line_post(line_event("U1", place)))
    platforms.wait_for("U1")
    assert "location: 1 Mill Lane, 51.5, 0.1" in http.get("/conversations").text


def test_someone_who_is_handed_off_again_keeps_their_place(database, open_workbench):
    desk = {"handoff": True, "code_word": "operator", "pause_minutes": 1e-6}
    workbench = open_workbench(llm={"model": ""}, desk=desk)
    first, second = (workbench.ask("Operator").conversation for _ in range(2))
    workbench.ask("Operator!", conversation=first)
    queue = workbench.handoffs.listing()
    assert [each.conversation for each in queue] == [first, second]
    assert "“Operator”: handed off." in queue[0].summary
    assert workbench.gaps.listing() == []


def test_greetings_and_thanks_are_no_gaps_and_hand_nobody_off(http, platforms):
    said = {
        "U1": ("Hello there!", "OK, thanks a lot", "You're welcome."),
        "U2": ("こんにちは", "ありがとうございます。", "どういたしまして。"),
        "U3": ("สวัสดีครับ", "ขอบคุณครับ", "ด้วยความยินดี"),
        "U4": ("안녕하세요", "감사합니다", "천만에요."),
        "U5": ("你好", "謝謝", "不客氣。"),
    }
    for customer, (greeting, thanks, reply) in said.items():
        http.hook("line", line_post(line_event(customer, greeting), line_event(customer, thanks)))
        assert texts(platforms.wait_for(customer, 2))[1] == reply
    assert stored(http, "gaps") == stored(http, "handoffs") == []
    questions = ("Hi, how can I pay?", "ok", "great", "Hello Kitty", "Hi 5", "你好嗎運費多少")
    assert not any(reply_to_pleasantry(each, "en") for each in questions)


def test_han_characters_alone_are_japanese_only_in_forms_of_japan():
    asked = {"営業時間": "ja", "退貨": "zh-Hant", "运费多少": "zh"}
    assert {each: reply_language(each, ()) for each in asked} == asked


def test_questions_that_the_embedder_cannot_read_stay_separate_gaps(database, open_workbench):
    workbench = open_workbench(llm={"model": ""}, search={"gate": 1})
    for question in ("退貨", "運費多少", "ส่งของกี่วัน"):
        assert workbench.ask(question).layer == "refused"
    assert len(workbench.gaps.listing()) == 3
