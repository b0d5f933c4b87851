import re
import socket
import time
from datetime import timedelta

import jwt
import pytest
from click.testing import CliRunner
from starlette.testclient import TestClient

from rag import Settings, SettingsError
from rag.core.config.profile import BUILT_IN
from rag.serve import server_address
from rag.serve.api import standalone_app
from rag.serve.api.sign_in import COOKIE
from rag.serve.cli import main
from rag.serve.operations.base import ROUTES
from tests.helpers.api import bearer, serving
from tests.helpers.files import write

SECRET = "a secret that two replicas have in common"


@pytest.fixture
def database(tmp_path):
    return tmp_path / "kb.duckdb"


def keys_of(http):
    keys = http.host.workbench().keys
    return [bearer(keys.add(role, role)) for role in ("readonly", "user", "admin")]


def test_a_foreign_origin_or_host_is_refused_and_cors_is_closed_unless_set(database):
    with serving(database, server={"cors": ["https://Shop.test/"], "max_request_mb": 1e-3}) as http:
        for headers in [
            {"Origin": "https://other.test"},
            {"Origin": "null"},
            {"Origin": "http://localhost:1"},
            {"Host": "other.test"},
            {"Host": "localhost.other.test", "Origin": "http://localhost.other.test"},
        ]:
            for path in ("/api/stats", "/api/health", "/"):
                refused = http.get(http.base_url.join(path), headers=headers)
                assert refused.status_code == 403
                assert "access-control-allow-origin" not in refused.headers
        own, shop = (
            {"Origin": str(http.base_url).removesuffix("/api/")},
            {"Origin": "https://shop.test"},
        )
        assert http.get("/stats", headers=own).status_code == 200
        preflight = http.options(
            "/search", headers=shop | {"Access-Control-Request-Method": "POST"}
        )
        too_large = http.post("/search", json={"query": "x" * 2000}, headers=shop)
        for response in (preflight, http.get("/stats", headers=shop), too_large):
            assert response.headers["access-control-allow-origin"] == "https://shop.test"
        assert http.get(http.base_url.join("/"), headers=shop).status_code == 403


def test_beyond_loopback_every_route_needs_a_key_with_its_role(database):
    with serving(database, bound="0.0.0.0") as http:
        readonly, user, admin = keys_of(http)
        lesser = {"user": readonly, "admin": user}
        for method, path, role in ROUTES.values():
            path = re.sub(r"\{.*?\}", "1", path)
            assert http.request(method, path).status_code == 401, path
            if role in lesser:
                assert http.request(method, path, headers=lesser[role]).status_code == 403, path
        assert [http.post(f"/{name}").status_code for name in ("chat", "upload")] == [401, 401]
        assert http.post("/upload", headers=readonly).status_code == 403
        workbench = http.host.workbench()
        switch = {"id": workbench.jobs.submit(workbench.tasks.switch_model())}
        for route in ("/jobs/cancel", "/jobs/retry"):
            assert http.post(route, json=switch, headers=user).status_code == 403
        stored = {"question": "Who?", "conversation": "new"}
        assert http.post("/ask", json=stored, headers=readonly).status_code == 403
        assert http.get("/stats", headers=readonly | {"Host": "kb.test"}).status_code == 200
        assert http.get("/stats", headers=bearer("tl_guess")).status_code == 401
        assert http.get(http.base_url.join("/")).status_code == 401
        assert [http.get("/health", headers=h).json()["database"] for h in ({}, admin)] == [
            "",
            str(database),
        ]
        assert server_address.look_up(database) is not None
        assert (database.with_suffix(".duckdb.server").stat().st_mode & 0o77) == 0
    assert admin["Authorization"].split()[1].encode() not in database.read_bytes()


def test_another_machine_needs_a_key_however_the_server_was_started(database):
    with serving(database) as http:
        # No socket is opened: the client only tells the app that it comes from there.
        far = TestClient(
            standalone_app(http.host), base_url="http://localhost", client=("192.0.2.1", 1)
        )
        assert (far.get("/api/stats").status_code, http.get("/stats").status_code) == (401, 200)


def test_a_server_that_nobody_could_enter_does_not_start(database, monkeypatch):
    monkeypatch.setenv("THROUGHLINE_SERVER__LOGIN", "true")
    result = CliRunner().invoke(main, ["--db", str(database), "serve"])
    assert result.exit_code == 2
    assert "throughline keys add" in result.stderr
    monkeypatch.delenv("THROUGHLINE_SERVER__LOGIN")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = f"--port={taken.getsockname()[1]}"
        result = CliRunner().invoke(main, ["--db", str(database), "serve", port])
    assert result.exit_code == 1
    assert "Cannot listen" in result.stderr
    with (
        pytest.raises(SettingsError, match="32 characters"),
        serving(database, server={"secret": "short"}),
    ):
        pass
    assert SECRET not in repr(Settings().replace(server={"secret": SECRET}))


def test_a_token_has_its_keys_role_and_ends_with_it(database):
    with serving(database, server={"login": True, "secret": SECRET}) as http:
        _, user, admin = keys_of(http)
        token = http.post("/token", headers=user).json()["access_token"]
        claims = jwt.decode(token, SECRET, ["HS256"])
        assert timedelta(seconds=claims["exp"] - time.time()) <= timedelta(minutes=15)

        def status(credential, path="/stats"):
            return http.get(path, headers=bearer(credential)).status_code

        assert (status(token), status(token, "/keys")) == (200, 403)
        assert http.post("/token", headers=bearer(token)).status_code == 401
        assert status(jwt.encode(claims | {"exp": 1}, SECRET)) == 401
        assert status(jwt.encode(claims, SECRET[::-1])) == 401
        assert status(jwt.encode(claims, None, "none")) == 401
        http.delete("/keys/user", headers=admin).raise_for_status()
        http.post("/keys", json={"name": "user"}, headers=admin).raise_for_status()
        assert (status(token), http.get("/stats", headers=user).status_code) == (401, 401)


def test_each_key_has_its_own_rate_limit(database):
    with serving(database, server={"requests_per_minute": 3}) as http:
        first, second, _ = keys_of(http)
        token = bearer(http.post("/token", headers=first).json()["access_token"])
        replies = [http.get("/stats", headers=each) for each in (first, token, token, second)]
        assert [each.status_code for each in replies] == [200, 200, 429, 200]
        assert 1 <= int(replies[2].headers["Retry-After"]) <= 60


def test_paths_must_lie_in_the_configured_folders(database, tmp_path):
    inbox, private = tmp_path / "inbox", write(tmp_path / "inbox-private", "pay.txt", "Secret pay.")
    write(inbox, "a.txt", "The otter is called Pebble.")
    with serving(database, server={"folders": [str(inbox)], "max_request_mb": 0.01}) as http:
        assert http.post("/ingest", json={"paths": [str(inbox)]}).json()["ok"]
        (inbox / "link.txt").symlink_to(private)
        for route, body in [
            *(
                ("ingest", {"paths": [str(path)]})
                for path in (private, inbox / "../inbox-private", inbox / "link.txt", inbox, "\0")
            ),
            ("sync", {}),
            ("repoint", {"old": str(inbox), "new": str(private.parent)}),
            ("evaluate", {"questions": str(private)}),
            ("tune", {"questions": str(private)}),
            ("backup", {"file": str(tmp_path / "copy.duckdb")}),
            ("restore", {"file": str(private)}),
            ("export", {"folder": str(tmp_path / "out")}),
            ("profiles", {"name": "p", "settings": {"shared_file": "other.duckdb"}}),
        ]:
            refused = http.post(f"/{route}", json=body)
            assert refused.status_code == 403, body
            assert "server.folders" in refused.text, body
        assert http.get("/stats").json()["documents"] == 1
        backup = http.post("/backup", json={}).json()["path"]
        assert http.post("/restore", json={"file": backup}).status_code == 200
        assert http.get("/stats").json()["documents"] == 1
        large = http.post("/upload", files={"files": ("a.txt", b"word " * 5000)})
        assert (large.status_code, set(large.json())) == (413, {"error"})


def test_a_conversation_is_its_authors_and_an_admin_sees_them_all(demo_copy):
    with serving(
        demo_copy, llm={"model": ""}, desk={"handoff": True, "code_word": "operator"}
    ) as http:
        readonly, ann, admin = keys_of(http)
        bob = bearer(http.host.workbench().keys.add("bob"))

        def ask(question, conversation, who):
            return http.post(
                "/ask", json={"question": question, "conversation": conversation}, headers=who
            )

        def listed(who):
            return [
                x["id"] for x in http.get("/conversations", headers=who).json()["conversations"]
            ]

        own = ask("Who leads Project Kestrel?", "new", ann).json()
        id_, rating = own["conversation"], {"turn": own["turn"], "thumb": "up"}
        assert [listed(each) for each in (ann, admin, bob, readonly)] == [[id_], [id_], [], []]
        assert [
            http.get(f"/conversations/{id_}", headers=bob).status_code,
            http.delete(f"/conversations/{id_}", headers=bob).status_code,
            http.post("/feedback", json=rating, headers=bob).status_code,
            ask("And she?", id_, bob).status_code,
        ] == [404] * 4
        handoff = {"id": ask("An operator, please", id_, ann).json()["handoff"], "text": "Hello."}
        assert http.post("/handoffs/reply", json=handoff, headers=bob).status_code == 200
        assert http.get(f"/conversations/{id_}", headers=bob).status_code == 200
        assert http.delete(f"/conversations/{id_}", headers=bob).status_code == 403
        assert ask("And she?", id_, bob).status_code == 403
        http.post("/keys/grant", json={"name": "user", "collections": ["other"]}, headers=admin)
        assert listed(ann) == []  # it quotes a collection that she has lost
        assert http.delete(f"/conversations/{id_}", headers=admin).status_code == 200


def test_a_grant_is_checked_and_the_last_admin_stays(database):
    with serving(database) as http:
        _, user, _ = keys_of(http)
        http.post("/merchants", json={"name": "acme", "collections": ["a"]}).raise_for_status()
        for route, body, message in [
            ("keys", {"name": "k", "role": "admin", "collections": ["a"]}, "sees everything"),
            ("keys", {"name": "k", "collections": []}, "at least one"),
            ("keys", {"name": "k", "merchant": "nobody"}, "no merchant nobody"),
            ("keys/grant", {"name": "admin", "role": "user"}, "last admin"),
            ("merchants", {"name": "Zed Ltd", "collections": ["z"]}, "lower-case"),
            ("merchants", {"name": "zed", "collections": ["a"]}, "cannot belong to both"),
            (
                "merchants",
                {"name": "zed", "collections": ["z"], "shared": ["a"]},
                "cannot be shared",
            ),
        ]:
            assert message in http.post(f"/{route}", json=body).json()["error"]["message"]
        assert "last admin" in http.delete("/keys/admin").text

        for collections in (["x"], ["x", "y"]):
            http.post("/keys/grant", json={"name": "user", "collections": collections})
            http.post("/profiles", json={"name": f"of {len(collections)}"}, headers=user)
        for name, private in (("for all", ""), ("of acme", "a")):
            http.post("/profiles", json={"name": name, "settings": {"private": private}})
        names = set(http.get("/profiles", headers=user).json()["profiles"])
        assert names - set(BUILT_IN) == {"of 1", "of 2", "for all"}

        http.post("/keys/grant", json={"name": "user", "merchant": "acme"})
        assert "still has" in http.delete("/merchants/acme").text
        http.delete("/keys/user")
        assert http.delete("/merchants/acme").json() == {"merchants": []}


def test_a_session_that_was_ended_stays_ended_after_a_restart_and_a_restore(database):
    server = {"login": True, "secret": SECRET}
    with serving(database, server=server) as http:
        workbench = http.host.workbench()
        key, backup, sessions = workbench.keys.add("ann", "readonly"), workbench.backups.make(), []
        for _ in range(2):
            sessions.append(
                bearer(http.post(http.base_url.join("/sign-in"), data={"key": key}).cookies[COOKIE])
            )
            http.cookies.clear()
        cookie = {"Cookie": f"{COOKIE}={sessions[0]['Authorization'].split()[1]}"}
        http.get(http.base_url.join("/sign-out"), headers=cookie)
        workbench.restore(backup.path)
    with serving(database, server=server) as http:
        assert [http.get("/stats", headers=each).status_code for each in sessions] == [401, 200]
