"""A server with a login and two merchants, beside a real OpenID provider and the platforms."""

import os
import re
import shutil
import sys
from time import monotonic
from types import SimpleNamespace

import httpx
import pytest
from oidc_provider_mock import run_server_in_thread
from playwright.sync_api import expect

from tests.browser.conftest import NO_ANIMATION, STREAMLIT
from tests.browser.steps import ask, choose, click, go, see, wait_until_idle
from tests.helpers.api import bearer
from tests.helpers.merchants import MARKED, NIGHT
from tests.helpers.needs import ROOT
from tests.helpers.platforms import SECRET, TOKEN, FakePlatforms, line_event, line_post
from tests.helpers.servers import free_port, running_app


@pytest.fixture(scope="module")
def server(two_merchants, tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("login"), free_port()
    for file in two_merchants[0].parent.glob("kb.duckdb*"):
        shutil.copy(file, folder)
    command = [sys.executable, "-c", STREAMLIT, "run", "app.py", f"--server.port={port}"]
    with run_server_in_thread(require_nonce=True) as provider, FakePlatforms() as platforms:
        settings = {
            "STORE__PATH": str(folder / "kb.duckdb"),
            "SERVER__LOGIN": "true",
            "BACKUP__DAILY": "false",
            "REVIEW__AUTOMATIC": "false",
            "LLM__MODEL": "",
            "LINE__API": platforms.url,
            "LINE__DATA_API": platforms.url,
            "OPENID__ISSUER": f"http://localhost:{provider.server_port}",
            "OPENID__CLIENT_ID": "throughline",
            "OPENID__CLIENT_SECRET": "secret",
        }
        env = os.environ | {f"THROUGHLINE_{name}": value for name, value in settings.items()}
        where = {"port": port, "log": folder / "log", "cwd": ROOT, "env": env}
        with (
            running_app([*command, "--server.headless=true"], **where) as url,
            httpx.Client(
                base_url=url, headers=bearer(two_merchants[1]["admin"]), trust_env=False
            ) as admin,
        ):
            yield SimpleNamespace(url=url, admin=admin, keys=two_merchants[1], platforms=platforms)
        platforms.shutdown()
    assert "traceback" not in (folder / "log").read_text().lower()


@pytest.fixture
def visit(browser, server):
    """Open the app in a browser of its own, perhaps with a key. It claims to be somebody else."""
    contexts = []

    def opened(key=None, path="/"):
        viewport, claim = {"width": 1400, "height": 1100}, {"X-Throughline-Holder": ""}
        context = browser.new_context(
            base_url=server.url, viewport=viewport, extra_http_headers=claim
        )
        contexts.append(context)
        # The provider's page asks another site for its style sheet.
        context.route(re.compile("^https://"), lambda route: route.abort())
        context.add_init_script(NO_ANIMATION)
        context.set_default_timeout(60_000)
        (page := context.new_page()).goto(path)
        if key:
            page.get_by_label("Your key").fill(key)
            page.get_by_role("button", name="Sign in").click()
        return page

    yield opened
    for each in contexts:
        each.close()


def test_a_merchant_sees_nothing_of_another_on_any_page_or_pane(visit, server):
    page = visit(server.keys["acme"])
    frames = []
    page.on("websocket", lambda socket: socket.on("framereceived", frames.append))
    page.reload()
    ask(page, "Who leads the project at Halden Tidal?")
    see(page, "Ann Lee leads")
    expect(page.get_by_role("link", name="System")).to_have_count(0)
    own = {"Ingest": "Acme-team.md", "Compare": "Acme grid"}
    own_in_pane = {"Live traffic": "Acme split", "Handoffs": "Acme person"}

    def wait_until_sent(text):
        """A click on the next pane would interrupt this one before it is drawn."""
        while text.encode() not in b"".join(frames):
            assert monotonic() < deadline, f"{text} was never drawn"
            page.wait_for_timeout(50)

    deadline = monotonic() + 300
    for name, panes in {
        "Ingest": [],
        "Compare": [],
        "Graph Explorer": ["Parties", "Paths", "Overview", "Corrections", "Enrich"],
        "Evaluation": [
            "Compare",
            "Answers",
            "Refusals",
            "Fixed replies",
            "Tune",
            "Questions",
            "Live traffic",
        ],
        "Review": [
            "Conflicts",
            "Topics",
            "Handoffs",
            "Undelivered",
            "Channels",
            "Platforms",
            "Deliveries",
        ],
    }.items():
        go(page, name)
        wait_until_sent(own.get(name, ""))
        for pane in panes:
            click(page, pane)
            wait_until_sent(own_in_pane.get(pane, ""))
        wait_until_idle(page)
    see(page, "Acme is sorry.")
    sent = b"".join(frames).decode(errors="replace")  # all that the server drew, shown or not
    assert MARKED.findall(sent) == []


def test_a_person_signs_in_by_openid_and_signing_out_ends_every_tab(visit, server):
    page = visit(path="/graph_explorer")

    def sign_in():
        page.get_by_role("link", name="Sign in with OpenID").click()
        page.get_by_placeholder("sub").fill("mei@example.com")
        page.get_by_role("button", name="Authorize").click()

    sign_in()
    see(page, "you have no access here yet")
    admin = visit(server.keys["admin"], "/system")
    for step in ("People", "Give a role"):
        click(admin, step)
    choose(admin, "Role", "readonly")
    choose(admin, "Or a merchant's", "acme")
    click(admin, "Save")
    see(admin, "readonly, merchant acme")
    click(admin, "Keys")
    admin.get_by_label("Who or what it is for").fill("shop")
    click(admin, "Make a key")
    see(admin, "Copy it now.")

    page.goto("/")
    sign_in()
    ask(page, NIGHT)
    see(page, "£120")
    expect(page.get_by_test_id("stSidebarNavLink")).to_have_count(3)
    (other := page.context.new_page()).goto("/")
    click(other, "Sign out")
    see(page, "Your key")
    other.get_by_label("Your key").fill("tl_guess")
    other.get_by_role("button", name="Sign in").click()
    see(other, "That key is unknown")


def test_an_admin_sets_up_line_and_a_person_takes_over(visit, server):
    page, platforms = visit(server.keys["admin"], "/review"), server.platforms
    click(page, "Channels")
    choose(page, "Answers from", "common")
    click(page, "Hand conversations to a person")
    page.get_by_label("Code word").fill("operator")
    click(page, "Save the bot")
    see(page, "Saved.")
    click(page, "Preview")
    page.get_by_label("A customer's message").fill("When does the depot open?")
    click(page, "Show the reply")
    expect(page.locator(".tl-bubble", has_text="opens at nine")).to_have_count(3)
    click(page, "Platforms")
    page.locator(".st-key-channel_line").get_by_text("Enter credentials").first.click()
    page.get_by_label("Channel secret").fill(SECRET)
    page.get_by_label("Channel access token").fill(TOKEN)
    click(page, "Save the credentials")
    see(page, hook := f"{server.url}/webhook/line/default/default")
    page.keyboard.press("Escape")
    click(page, "Check")
    see(page, "Connected to Acme on LINE")

    httpx.post(hook, **line_post(line_event("U7", "An operator!")), trust_env=False)
    platforms.wait_for("U7")
    platforms.faults.append((429, {"message": "You have reached your monthly limit."}))
    click(page, "Handoffs")
    queued = page.locator("[class*=st-key-handoff]", has_text="on LINE, with U7")
    queued.get_by_label("Your reply").fill("Here I am.")
    queued.get_by_role("button", name="Send").click()
    see(page, "On its way.")
    expect(queued).to_contain_text("quota of LINE messages")
    click(page, "Undelivered")
    see(page, "quota of LINE messages")
    click(page, "Retry")
    assert platforms.wait_for("U7", 2)[1]["text"] == "Here I am."
