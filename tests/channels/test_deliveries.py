import logging
from pathlib import Path

import pytest
from click.testing import CliRunner

from rag.serve.cli import main
from tests.channels.conftest import PAID, PAY, stored, texts
from tests.helpers.platforms import (
    HANG_UP,
    PAGE,
    SECRET,
    TOKEN,
    line_event,
    line_post,
    meta_event,
    meta_post,
    until,
)

DAY = 86_400
LINE = {"merchant": "acme", "bot": "help", "platform": "line"}


def meta_error(code, subcode=None):
    return 400, {"error": {"code": code, "error_subcode": subcode, "message": f"No: {TOKEN}"}}


def settled(http, count):
    def latest():
        found = http.get("/deliveries").json()["deliveries"]
        return len(found) == count and found[0]["state"] != "waiting" and found[0]

    return until(latest)


def test_each_fault_is_retried_or_given_up_by_its_platforms_rules(http, platforms):
    busy, quota = (
        (429, {"message": "Too many"}),
        (429, {"message": "You have reached your monthly limit."}),
    )
    spent = (400, {"message": "Invalid reply token"})
    # The platform, the message's age and the faults; then the calls, the arrivals and the cause.
    cases = [
        ("line", 0, [busy, (500, {})], "reply reply reply", 1, ""),
        ("line", 0, [HANG_UP], "reply reply", 1, ""),
        ("line", 0, [spent], "reply push", 1, ""),
        ("line", 90, [HANG_UP], "push push", 1, ""),
        ("line", 90, [quota], "push", 0, "quota"),
        ("line", 90, [busy] * 3, "push push push", 0, "slow down"),
        ("line", 0, [(401, {})], "reply", 0, "refused the channel access token"),
        ("facebook", 0, [meta_error(613), meta_error(2)], "messages " * 3, 1, ""),
        ("facebook", 0, [HANG_UP], "messages", 1, "may have arrived"),
        ("facebook", 0, [meta_error(190, 463)], "messages", 0, "Connect the account again"),
        ("instagram", 0, [meta_error(10, 2018278)], "messages", 0, "too long ago"),
        ("instagram", 0, [meta_error(551)], "messages", 0, "cannot be reached"),
        ("instagram", 0, [meta_error(100, 1)], "messages", 0, "It says: No: …"),
        ("line", 0, [(500, {}), spent], "reply reply", 0, "may have arrived"),
        ("line", 90, [(500, {})] * 3, "push push push", 0, "may have arrived"),
        ("instagram", 2 * DAY, [], "", 0, "too long ago"),
    ]
    for number, (platform, age, faults, calls, arrivals, cause) in enumerate(cases, start=1):
        platforms.faults[:], platforms.calls[:], customer = faults, [], f"U{number}"
        event, post = (line_event, line_post) if platform == "line" else (meta_event, meta_post)
        http.hook(platform, post(event(customer, PAY, age=age)))
        found = settled(http, number)
        assert [kind for kind, *_ in platforms.calls] == calls.split(), number
        assert len(platforms.received[customer]) == arrivals, number
        assert (found["state"], cause in found["cause"]) == ("failed" if cause else "sent", True)

    failed = [x["id"] for x in http.get("/deliveries?state=failed").json()["deliveries"]]
    http.post("/deliveries/retry", json={"id": failed[-1]}).raise_for_status()
    assert texts(platforms.wait_for("U5")) == [PAID]
    assert http.post("/deliveries/dismiss", json={"id": failed[0]}).json()["state"] == "dismissed"
    assert http.post("/deliveries/retry", json={"id": failed[0]}).status_code == 409


@pytest.mark.parametrize(("days", "tag"), [(2, "HUMAN_AGENT"), (8, None)])
def test_a_person_has_a_week_on_messenger(http, platforms, days, tag):
    http.hook("facebook", meta_post(meta_event("1", "operator", age=days * DAY)))
    settled(http, 1)
    [handoff] = http.get("/handoffs").json()["handoffs"]
    http.post("/handoffs/reply", json={"id": handoff["id"], "text": "Hello."})
    assert settled(http, 2)["state"] == ("sent" if tag else "failed")
    assert [request["tag"] for _, request, _ in platforms.calls] == ([tag] if tag else [])


def test_a_purge_clears_what_was_sent_and_a_restore_sends_nothing_again(http, platforms, database):
    platforms.is_open.clear()
    http.hook("line", line_post(line_event("U1", PAY)))
    until(lambda: stored(http, "deliveries"))
    backup = http.post("/backup", json={}).json()["path"]
    platforms.is_open.set()
    settled(http, 1)
    http.delete("/documents/faq.csv?purge=true").raise_for_status()
    assert stored(http, "deliveries") == []
    http.post("/restore", json={"file": backup}).raise_for_status()
    assert "when the backup was made" in settled(http, 1)["cause"]


def test_credentials_are_checked_and_never_shown(serve, platforms, database, tmp_path, capfd):
    with serve(server={"folders": [str(tmp_path)]}, log={"level": "debug", "text": True}) as http:
        said = [http.post("/channels", json=LINE | {"secret": SECRET, "token": TOKEN}).text]
        assert platforms.asked == []
        said.append((checked := http.post("/channels/check", json=LINE)).text)
        assert checked.json()["channel"]["account_name"] == "Acme on LINE"
        platforms.replies["/v26.0/me"] = {"id": "7"}
        checked = http.post("/channels/check", json=LINE | {"platform": "facebook"}).json()
        assert checked["channel"]["problem"] == f"The token is of account 7, not {PAGE}."
        said.append(http.post("/channels", json=LINE | {"secret": SECRET, "token": [TOKEN]}).text)
        said.append(http.get("/channels?merchant=acme").text)
        http.post("/export", json={"folder": str(tmp_path / "out")}).raise_for_status()
        files = [each.read_bytes() for each in tmp_path.rglob("*") if each.is_file()]
        everything = b"".join(files) + "".join([*said, *capfd.readouterr()]).encode()
        assert SECRET.encode() not in everything and TOKEN.encode() not in everything
        assert not logging.getLogger("httpx").isEnabledFor(logging.INFO)  # it logs addresses

        key = Path(f"{database}.key")
        assert key.stat().st_mode & 0o77 == 0
        key.unlink()
        assert (
            "enter the channel's credentials again" in http.post("/channels/check", json=LINE).text
        )
        assert http.hook("line", line_post()).status_code == 503


def test_a_channel_is_set_up_and_tried_from_the_command_line(database):
    def run(*arguments, code=0, **options):
        result = CliRunner().invoke(main, ["--db", str(database), *arguments], **options)
        assert result.exit_code == code, result.output
        return result.output

    typed = {"input": f"{SECRET}\n{TOKEN}\n"}
    assert "First choose the collection" in run("channels", "connect", "line", code=2, **typed)
    assert "only its collections" in run(
        "bots", "save", "default", "--search", "private=faq", code=2
    )
    run("bots", "save", "default", "--search", "private=documents", "--desk", "fallback=No.")
    assert 'desk.fallback = "No."' in run("settings", "list")
    assert "/webhook/line/default/default" in run("channels", "connect", "line", **typed)
    assert "could not be reached" in run("channels", "check", "line", code=1)
    assert run("bots", "preview", PAY).count("> No.") == 3
    assert run("bots", "preview", PAY, "--merchant", "acme", "--bot", "help").count(PAID) == 3
    assert "Disconnect them first" in run("bots", "delete", "help", "--merchant", "acme", code=2)
    run("channels", "disconnect", "line")
    assert run("channels", "list") + run("channels", "deliveries", "--failed") == (
        "There are no channels.\nThere are no deliveries.\n"
    )
