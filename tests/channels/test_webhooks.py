import os
import subprocess
import sys

import httpx
import pytest

from rag import Workbench
from rag.core.channels import ChannelAddress
from rag.core.errors import StoreError
from store.support import inbox
from tests.channels.conftest import PAID, PAY, SHIP, SHIPPED, stored, texts
from tests.helpers import memory
from tests.helpers.needs import ROOT
from tests.helpers.platforms import (
    PHOTO,
    SECRET,
    TOKEN,
    line_event,
    line_post,
    meta_event,
    meta_post,
    until,
)
from tests.helpers.servers import free_port


def test_a_wrong_request_is_refused_and_stores_nothing(serve):
    good, other = line_post(line_event("U1", PAY)), line_post(line_event("U1", PAY), secret="other")
    with serve(server={"login": True}, channels={"max_body_kb": 2}) as http:
        replies = [
            http.hook("line", other),
            http.hook("line", {"content": good["content"]}),
            http.hook("line", good | {"content": good["content"] + b" "}),
            http.hook("facebook", good),
            http.hook("instagram", meta_post(meta_event("1", PAY), secret="")),
            http.hook("line", good, "acme/nobody"),
            http.hook("telegram", good),
            http.hook("line", line_post(line_event("U1", "x" * 3000))),
            http.hook("line", good | {"content": iter([b"x" * 1500] * 2)}),
            http.hook("facebook", meta_post(entries=["no entry"])),
        ]
        assert [x.status_code for x in replies] == [403] * 5 + [404, 404, 413, 413, 400]
        assert stored(http, "inbox") == []
        assert http.hook("line", line_post()).status_code == 200  # LINE's handshake
        token = http.host.workbench().channels.connections.get("facebook/acme/help").verify_token
        url = http.base_url.join("/webhook/facebook/acme/help")
        query = {"hub.mode": "subscribe", "hub.challenge": "42"}
        assert http.get(url, params=query | {"hub.verify_token": token}).text == "42"
        assert http.get(url, params=query | {"hub.verify_token": "güess"}).status_code == 403


def test_messages_are_answered_once_in_order_and_only_from_the_bots_collection(http, platforms):
    first, second = line_event("U1", PAY, age=2), line_event("U1", "What does the manager earn?")
    posts = [("line", line_post(second, first)), ("facebook", meta_post(meta_event("1", PAY)))]
    for platform, post in [*posts, *posts]:
        assert http.hook(platform, post).status_code == 200
    assert texts(platforms.wait_for("U1", 2)) == [PAID, "Sorry, no idea."]
    http.hook("line", line_post(first | {"deliveryContext": {"isRedelivery": True}}))
    http.hook("line", line_post(line_event("U1", SHIP)))
    assert texts(platforms.wait_for("U1", 4))[2].startswith(SHIPPED)
    assert (len(platforms.received["U1"]), texts(platforms.wait_for("1"))) == (4, [PAID])
    assert {kind for kind, *_ in platforms.calls} == {"reply", "messages"}
    assert [x["wordings"] for x in http.get("/gaps").json()["gaps"]] == [
        [second["message"]["text"]]
    ]


def test_stickers_echoes_receipts_groups_and_standby_get_no_reply(http, platforms):
    sticker = {
        "type": "sticker",
        "packageId": "1",
        "stickerId": "1",
        "stickerResourceType": "STATIC",
    }
    group = {"type": "group", "groupId": "C1", "userId": "U1"}
    quiet = line_event("U1", PAY, mode="standby"), line_event("U1", PAY, source=group)
    http.hook("line", line_post(line_event("U1", sticker), *quiet)).raise_for_status()
    thumb = {"attachments": [{"type": "image", "payload": {"url": "x", "sticker_id": 3692}}]}
    events = meta_event("1", thumb), meta_event("1", {"text": PAY, "is_echo": True})
    http.hook(
        "facebook", meta_post(*events, {"sender": {"id": "1"}, "read": {}})
    ).raise_for_status()
    standby = [{"id": "1001", "standby": [meta_event("1", PAY)]}]
    http.hook("instagram", meta_post(entries=standby)).raise_for_status()
    assert stored(http, "inbox") == []
    voice = {"attachments": [{"type": "audio", "payload": {"url": "x"}}]}
    http.hook("facebook", meta_post(meta_event("1", "👍"), meta_event("1", voice)))
    assert texts(platforms.wait_for("1")) == ["I can only read text. Please type your question."]


def test_a_post_with_several_pages_reaches_only_channels_with_its_secret(http, platforms):
    workbench = http.host.workbench()
    for bot, secret, page in (("same", SECRET, "2002"), ("other", "another-secret", "3003")):
        workbench.bots.save("acme", bot, {})
        workbench.channels.connections.enter(
            ChannelAddress("facebook", "acme", bot), secret, TOKEN, page
        )
    entries = [
        {"id": x, "messaging": [meta_event(x, PAY)]} for x in ("1001", "2002", "3003", "4004")
    ]
    http.hook("facebook", meta_post(entries=entries)).raise_for_status()
    assert {row[0] for row in stored(http, "inbox")} == {"facebook/acme/help", "facebook/acme/same"}
    assert texts(platforms.wait_for("2002")) == [PAID]
    assert "Messages come for account 4004" in http.get("/channels?merchant=acme").text


def test_a_photo_goes_to_a_person_whose_reply_goes_out_on_the_channel(http, platforms):
    def photo(url):
        return {"attachments": [{"type": "image", "payload": {"url": url}}]}

    image = {"type": "image", "contentProvider": {"type": "line"}}
    elsewhere = platforms.url.replace("127.0.0.1", "localhost")  # it is none of the media hosts
    http.hook("line", line_post(line_event("U1", image)))
    platforms.wait_for("U1")
    for customer, url in (("1", platforms.url), ("2", elsewhere)):
        http.hook("instagram", meta_post(meta_event(customer, photo(f"{url}/photo"))))
        assert "a person" in platforms.wait_for(customer)[0]["text"]
    queue, handoffs = http.get("/handoffs").json()["handoffs"], http.host.workbench().handoffs
    assert [handoffs.image(each["id"]) for each in queue] == [PHOTO, PHOTO, b""]
    assert queue[0]["channel"] == "line/acme/help"

    http.hook("line", line_post(line_event("U1", PAY)))
    until(lambda: len(http.get(f"/conversations/{queue[0]['conversation']}").json()["turns"]) == 2)
    reply = {"id": queue[0]["id"], "text": "Use code *5* [1].", "resume": True}
    http.post("/handoffs/reply", json=reply).raise_for_status()
    assert texts(platforms.wait_for("U1", 2))[1:] == ["Use code *5* [1]."]
    assert platforms.calls[-1][0] == "push"
    asked = {"question": "What does the manager earn?", "conversation": queue[0]["conversation"]}
    assert http.post("/ask", json=asked).status_code == 403  # it would go out to the customer


@pytest.mark.parametrize("step", ["store.conversations.add_turn", "store.support.inbox.finish"])
def test_work_that_is_cut_short_leaves_one_turn_and_one_handoff(database, monkeypatch, step):
    def fail(*_):
        raise StoreError("Cut short.")

    with Workbench(db=database) as workbench:
        channels, post = workbench.channels, line_post(line_event("U1", "An operator, please"))
        headers = {name.lower(): value for name, value in post["headers"].items()}
        channels.webhooks.receive("line/acme/help", post["content"], headers)

        def respond():
            with workbench._database.read() as cursor:
                [waiting] = inbox.next_of_each_customer(cursor)
            channels._responder.respond(waiting)

        with monkeypatch.context() as patch, pytest.raises(StoreError, match="Cut short"):
            patch.setattr(step, fail)
            respond()
        respond()
        [handoff] = workbench.handoffs.listing(closed_too=True)
        assert [x.layer for x in workbench.history.answers(handoff.conversation)] == ["handoff"]
        assert len(channels.outbox.listing(workbench.viewer, None, None, 9)) == 1


def test_after_kill_9_every_acknowledged_message_is_answered_once(database, platforms, serve):
    port, code = free_port(), f"{memory.SNIPPET}; from rag.serve.cli import main; main()"
    command = [sys.executable, "-c", code, "--db", database, "serve", f"--port={port}"]
    env = os.environ | {"THROUGHLINE_LINE__API": platforms.url, "THROUGHLINE_LLM__MODEL": ""}
    customers = [f"U{number}" for number in range(6)]

    def is_acknowledged(post):
        try:
            url = f"http://127.0.0.1:{port}/webhook/line/acme/help"
            return httpx.post(url, **post, trust_env=False).raise_for_status()
        except httpx.ConnectError:
            return False

    with subprocess.Popen(command, cwd=ROOT, env=env, stderr=subprocess.DEVNULL) as process:
        try:
            until(lambda: is_acknowledged(line_post(line_event("U", PAY))))
            platforms.wait_for("U")
            platforms.is_open.clear()  # so that some calls are under way at the kill
            for question in (PAY, "Is there a dress code?"):
                assert all(is_acknowledged(line_post(line_event(x, question))) for x in customers)
        finally:
            process.kill()
    platforms.is_open.set()
    with serve() as http:
        for customer in customers:
            platforms.wait_for(customer, 2)
        until(
            lambda: {x["state"] for x in http.get("/deliveries").json()["deliveries"]} == {"sent"}
        )
    assert [texts(platforms.received[x]) for x in customers] == [[PAID, "Sorry, no idea."]] * 6
