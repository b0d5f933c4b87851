import time
from dataclasses import replace
from datetime import datetime, timedelta

import httpx
import jwt
import pytest
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from lxml import html

from rag.core.errors import ForbiddenError
from rag.serve.api import oauth
from rag.serve.api.sign_in import COOKIE
from tests.channels.conftest import PAID, PAY, texts
from tests.helpers.api import bearer
from tests.helpers.platforms import meta_event, meta_post

CLIENT = {"client_id": "77", "client_secret": "0123456789abcdef0123456789abcdef"}
LOGIN = {"login": True}


def browser_of(http):
    return httpx.Client(base_url=http.base_url.join("/"), trust_env=False)


def sent_to_dialog(browser, path):
    return dict(httpx.URL(browser.get(path).headers["location"]).params)


def come_back(browser, dialog):
    return browser.get(dialog["redirect_uri"], params={"state": dialog["state"], "code": "c"})


@pytest.fixture
def line_login(platforms):
    """Its discovery says ES256, and it signs with the channel's secret, as LINE does."""
    url = platforms.url
    platforms.replies["/.well-known/openid-configuration"] = {
        "issuer": url,
        "authorization_endpoint": f"{url}/authorize",
        "token_endpoint": f"{url}/token",
        "id_token_signing_alg_values_supported": ["ES256"],
    }

    def start(browser, secret=CLIENT["client_secret"], **changes):
        dialog, now = sent_to_dialog(browser, "/oauth/line/sign-in?to=//review"), int(time.time())
        claims = {"iss": url, "sub": "U9", "aud": "77", "iat": now, "exp": now + 60, "name": "Mei"}
        token = jwt.encode(claims | {"nonce": dialog["nonce"]} | changes, secret)

        def exchange(fields):
            is_its = create_s256_code_challenge(fields["code_verifier"]) == dialog["code_challenge"]
            return {"access_token": "a", "id_token": token} if is_its else (400, {"error": "pkce"})

        platforms.replies["/token"] = exchange
        return dialog

    start.settings = {"server": LOGIN, "line": CLIENT | {"issuer": url}}
    return start


def test_a_stranger_gets_nothing_until_an_admin_grants_it(serve, line_login):
    with serve(**line_login.settings) as http, browser_of(http) as browser:
        admin = bearer(http.host.workbench().keys.add("admin", "admin"))
        assert "Sign in with LINE" in browser.get("/").text
        assert browser.get("/oauth/google/sign-in").status_code == 404
        assert "no access here yet" in come_back(browser, line_login(browser)).text
        assert browser.get("/api/stats").status_code == 401
        [person] = http.get("/people", headers=admin).json()["people"]
        grant = {"id": person["id"], "merchant": "acme"}
        assert "no role yet" in http.post("/people/grant", json=grant, headers=admin).text
        http.post("/people/grant", json=grant | {"role": "user"}, headers=admin)
        assert come_back(browser, line_login(browser)).headers["location"] == "/review"
        assert browser.get("/api/stats").json()["collections"] == {"faq": 3}
        of_a_page = http.host.service(http.host.credentials.caller(browser.cookies[COOKIE]))
        http.post("/people/grant", json=grant | {"role": "readonly"}, headers=admin)
        with pytest.raises(ForbiddenError, match="Your access has changed"):
            of_a_page.stats()
        http.delete(f"/people/{person['id']}", headers=admin).raise_for_status()
        assert browser.get("/api/stats").status_code == 401
        with browser_of(http) as other:
            come_back(other, line_login(other))
        http.post("/people/grant", json=grant | {"role": "user"}, headers=admin).raise_for_status()
        assert browser.get("/api/stats").status_code == 401


def test_a_wrong_id_token_or_state_signs_nobody_in(serve, line_login):
    with serve(**line_login.settings) as http, browser_of(http) as browser:
        for wrong in [
            {"secret": "x" * 32},
            {"aud": "78"},
            {"iss": "x"},
            {"nonce": "x"},
            {"exp": 1},
        ]:
            refused = come_back(browser, dialog := line_login(browser, **wrong))
            assert (refused.status_code, "not valid" in refused.text) == (502, True), wrong
        assert "link is used" in come_back(browser, dialog).text
        with browser_of(http) as other:
            assert "another browser" in come_back(other, line_login(browser)).text
        cancelled = {"state": line_login(browser)["state"], "error": "access_denied"}
        assert "cancelled" in browser.get("/oauth/line/callback", params=cancelled).text
        assert http.host.workbench().people.listing() == []


def test_a_state_expires(serve, line_login, monkeypatch):
    monkeypatch.setattr(oauth, "STATE_SECONDS", 0)
    with serve(**line_login.settings) as http, browser_of(http) as browser:
        assert "has expired" in come_back(browser, line_login(browser)).text


def test_facebook_signs_in_and_connects_the_page_that_is_chosen(serve, platforms):
    def token(fields):
        assert fields["client_secret"] == CLIENT["client_secret"]
        return {"access_token": "long" if "fb_exchange_token" in fields else "short"}

    def accounts(fields):
        id_ = fields.get("after", "1")
        page = {"id": id_, "name": f"<Page {id_}>", "access_token": f"the-page-token-{id_}"}
        return {
            "data": [page],
            "paging": {"cursors": {"after": "2"}} | ({"next": "x"} if id_ == "1" else {}),
        }

    platforms.replies |= {"/v26.0/oauth/access_token": token, "/v26.0/me/accounts": accounts}
    with serve(server=LOGIN, facebook=CLIENT) as http, browser_of(http) as browser:
        workbench, connect = http.host.workbench(), "/oauth/facebook/connect?merchant=acme&bot=help"
        assert browser.get(connect).status_code == 401
        come_back(browser, sent_to_dialog(browser, "/oauth/facebook/sign-in"))
        [person] = workbench.people.listing()
        workbench.people.grant(person.id, "user")
        come_back(browser, sent_to_dialog(browser, "/oauth/facebook/sign-in"))
        assert browser.get(connect).status_code == 403  # they are not of that merchant
        workbench.people.grant(person.id, "user", merchant="acme")

        def choose_second_page(path):
            choice = come_back(browser, sent_to_dialog(browser, path))
            assert "the-page-token" not in choice.text
            links = {x.text: x.get("href") for x in html.fromstring(choice.text).iter("a")}
            assert list(links) == ["<Page 1>", "<Page 2>"]
            return browser.get(choice.url.join(links["<Page 2>"])).text

        assert "is connected." in choose_second_page(connect)
        assert platforms.asked[-1][0] == "/v26.0/me/subscribed_apps"
        entries = [{"id": "2", "messaging": [meta_event("1", PAY)]}]
        http.hook("facebook", meta_post(entries=entries, secret=CLIENT["client_secret"]))
        assert texts(platforms.wait_for("1")) == [PAID]
        workbench.bots.save("acme", "help2", {})
        assert "connected to another bot" in choose_second_page(f"{connect}2")


def test_an_instagram_account_is_connected_and_its_token_refreshed(serve, platforms):
    def successor(fields):
        return {"access_token": f"{fields['access_token']}+", "expires_in": 60 * 86_400}

    platforms.replies["/oauth/access_token"] = {"data": [{"access_token": "the-token"}]}
    platforms.replies["/access_token"] = successor
    with serve(instagram=CLIENT) as http, browser_of(http) as browser:
        dialog = sent_to_dialog(browser, "/oauth/instagram/connect?merchant=acme&bot=help")
        assert "acme is connected" in come_back(browser, dialog).text
        connections, address = http.host.workbench().channels.connections, "instagram/acme/help"
        connections.refresh_tokens()
        channel, sealed = connections._stored(address)
        assert (channel.refresh_at - datetime.now() + timedelta(hours=2)).days == 30
        assert connections.secrets(address).token == "the-token+"

        connections._update(replace(channel, refresh_at=datetime.now()), sealed, sealed)
        connections.refresh_tokens()
        assert "could not be renewed" in connections.check(connections.get(address).address).problem
        platforms.replies["/refresh_access_token"] = successor
        connections.refresh_tokens()
        assert (connections.secrets(address).token, connections.get(address).problem) == (
            "the-token++",
            "",
        )
