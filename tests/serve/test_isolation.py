"""Nothing of a merchant reaches anybody else, by any route, nor can it be changed."""

import json
import re
import shutil

import pytest

from rag import Settings, Workbench
from rag.serve.mcp import Tools
from store.access import granted_views
from tests.helpers.api import bearer, serving
from tests.helpers.merchants import MARKED, NIGHT, service_of

QUESTIONS = [
    "Who leads the project at Halden Tidal?",
    NIGHT,
    "Tell me about returns",
    "Summarise team.md",
    "What was the revenue in 2024?",
]
THEIRS = {"collection": "zorb-docs", "document": "Zorb-team.md", "profile": "Zorb profile"}
FILE, ENTITY, BOT = "Zorb-team.md", "Quuxana Weyland", {"merchant": "zed", "bot": "zorb"}
LINE = BOT | {"platform": "line"}


def requests_for(ids):
    """For each route, what a stranger to zed might send: guesses at its names, and its very ids."""
    scoped = [{x: value} for x, value in THEIRS.items()]
    scoped += [{x: "nothing"} for x in (*THEIRS, "kind", "language")] + [{"metadata": {"no": 1}}]
    asked = [{"question": each} for each in QUESTIONS]
    asked += [{"question": "And she?", "conversation": x} for x in ids["conversations"]]
    entities = [{"entity": x} for x in (ENTITY, "Quuxana Weylund", "Weyland", "Halden Tidal")]
    names = [{"name": x} for x in (FILE, "Zorb1", "Zorb-old.txt", "Zorb profile", "Zorb split")]
    by_id = {table: [{"id": each} for each in own] for table, own in ids.items()}
    conversations = [{"conversation": each} for each in ids["conversations"]]
    outcomes = [{"search_id": each} for each in ids["searches"]]
    evaluations = [{"questions": x} for x in ("From chat", "merchant zed\nFrom chat", "nothing")]
    queries = ["Weyland Halden Tidal project", "zorp pann", '"hotel cap"']
    return {
        "search": [{"query": x, "profile": y} for x in queries for y in ("default", "shop")]
        + [{"query": "cap"} | each for each in scoped],
        "ask": [*asked, *({"question": NIGHT, "bot": x} for x in ("zorb", "zed/zorb"))],
        "chat": asked[:1],
        "query": [{"query": QUESTIONS[0]}],
        "grid": [{"questions": [NIGHT]}],
        "cards": [{}, *scoped[:2]],
        "graph_neighbours": [{}, *entities, {"entity": "Weyland", "depth": 3, "document": FILE}],
        "graph_export": [{}, {"format": "html"}, *entities],
        "graph_path": [{"source": "Halden Tidal", "target": x["entity"]} for x in entities],
        "hide_entity": entities,
        "split_entity": entities,
        "rename_entity": [each | {"name": "X"} for each in entities],
        "retype_entity": [each | {"type": "x"} for each in entities],
        "merge_entities": [each | {"into": "Halden Tidal"} for each in entities],
        "keep_entities_apart": [each | {"other": "Halden Tidal"} for each in entities],
        "link_entities": [{"source": ENTITY, "label": "x", "target": "Weyland"}],
        "reject_link": [{"source": ENTITY, "target": "Halden Tidal"}],
        "enrich": [{"documents": [FILE], "model": "x"}],
        **dict.fromkeys(("show", "versions", "rechunk", "correct_card", "reset_card"), names),
        "delete": [*names, *(each | {"purge": True} for each in names)],
        **dict.fromkeys(
            ("profile", "delete_profile", "stop_experiment", "delete_experiment"), names
        ),
        "save_profile": [
            {"name": "p", "base": "Zorb profile"},
            {"name": "q", "settings": {"private": "zorb-docs"}},
        ],
        "start_experiment": [{"name": "e", "a": "Zorb profile", "b": "shop"}],
        **dict.fromkeys(("record_click", "record_conversion"), outcomes),
        **dict.fromkeys(("evaluate", "tune"), evaluations),
        "upload": [{"collection": "zorb-docs"}],
        "ingest": [{"paths": ["."], "collection": "zorb-docs"}],
        "watch": [{"path": ".", "collection": "zorb-docs"}],
        "repoint": [{"old": "/", "new": "."}],
        "preview": [{"name": "a.csv", "content": "YSxi"}],
        "conversations": [{}, {"text": "Zorb"}],
        **dict.fromkeys(("conversation", "transcript", "delete_conversation"), conversations),
        "feedback": [{"turn": x, "thumb": "down"} for x in ids["messages"]],
        "page_image": [{"turn": x, "source": 1} for x in ids["messages"]],
        **dict.fromkeys(("job", "cancel_job", "retry_job"), by_id["jobs"]),
        **dict.fromkeys(("rerun_gap", "dismiss_gap"), by_id["gaps"]),
        "answer_gap": [each | {"text": "No."} for each in by_id["gaps"]],
        "rule_conflict": [each | {"ruling": "first"} for each in by_id["conflicts"]],
        "reply_handoff": [x | {"text": "Hi.", "closed_too": True} for x in by_id["handoffs"]],
        "take_over": conversations,
        "resume_handoff": by_id["handoffs"],
        **dict.fromkeys(("retry_delivery", "dismiss_delivery"), by_id["deliveries"]),
        "deliveries": [{}, {"channel": "line/zed/zorb"}],
        **dict.fromkeys(("bots", "channels"), ({}, {"merchant": "zed"})),
        **dict.fromkeys(("save_bot", "delete_bot"), (BOT,)),
        **dict.fromkeys(("check_channel", "delete_channel"), (LINE,)),
        "save_channel": [LINE | {"secret": "s", "token": "t"}],
        "preview_reply": [BOT | {"message": NIGHT}, {"bot": "acme", "message": NIGHT}],
        "reset_settings": [{"sections": ["desk"]}],
    }


def all_of(service):
    """What a merchant's user sees of its own."""
    workbench = service._workbench
    return {
        "conversations": (talks := [x.id for x in workbench.history.listing()]),
        "messages": [x.id for each in talks for x in workbench.history.answers(each)],
        "jobs": [x.id for x in service.jobs().jobs],
        "gaps": [x.id for x in workbench.gaps.listing()],
        "conflicts": [x.id for x in workbench.conflicts.listing() if not x.ruling],
        "handoffs": [x.id for x in workbench.handoffs.listing()],
        "deliveries": [
            x.id for x in workbench.channels.outbox.listing(service.viewer, None, "failed", 9)
        ],
        "saved": [
            *map(repr, (service.files(), service.stats(), service.profiles(), service.topics())),
            *map(repr, (service.saved_settings(), service.experiments(), service.deleted())),
            *map(repr, (service.question_set("From chat"), service.runs(), service.grid_names())),
        ],
    }


@pytest.fixture
def http(two_merchants, tmp_path):
    for file in two_merchants[0].parent.glob("kb.duckdb*"):
        shutil.copy(file, tmp_path)
    server = {"login": True, "requests_per_minute": 0}
    with serving(
        tmp_path / "kb.duckdb", server=server, llm={"model": ""}, answer={"recall": True}
    ) as http:
        yield http


def call(http, method, path, fields, key):
    fields, headers = dict(fields), bearer(key)
    path = re.sub(r"\{(\w+)\}", lambda place: str(fields.pop(place[1], 1)), path)
    if path == "/upload":
        return http.post(path, data=fields, files={"files": ("a.txt", b"Mine.")}, headers=headers)
    return http.request(
        method, path, headers=headers, **{"json" if method == "post" else "params": fields}
    )


@pytest.mark.parametrize("who", ["acme", "team", "default"])
def test_every_route_keeps_a_merchant_to_itself(http, two_merchants, who):
    keys = two_merchants[1]
    zed = service_of(http.host.workbench(), keys["zed"])
    before, search = all_of(zed), {"query": "Weyland Halden Tidal project", "profile": "default"}
    assert all(before.values())
    theirs = http.post("/search", json=search | {"visitor": "v"}, headers=bearer(keys["zed"]))
    assert MARKED.search(http.post("/search", json=search, headers=bearer(keys["admin"])).text)
    before = all_of(zed)
    requests = requests_for(before | {"searches": [theirs.json()["search_id"]]})
    for path, methods in http.get("/openapi.json").json()["paths"].items():
        for method, route in methods.items():
            for fields in requests.pop(route["operationId"], [{}]):
                reply = call(http, method, path, fields, keys[who])
                assert reply.status_code not in (422, 500), (path, fields, reply.text)
                said = reply.text
                for sent in re.findall(r'"([^"]*)"', json.dumps(fields)) if reply.is_error else ():
                    said = said.replace(sent, "") if MARKED.search(sent) else said
                assert not MARKED.search(said), (path, fields, said[:2000])
    assert requests == {}
    assert all_of(zed) == before


def test_a_merchant_has_all_of_its_own_and_only_reads_what_is_shared(http, two_merchants):
    acme = {"headers": bearer(two_merchants[1]["acme"])}
    assert "Acme" in http.post("/ask", json={"question": QUESTIONS[0]}, **acme).json()["answer"]
    linked = http.get("/graph", params={"entity": "Weyland"}, **acme).json()["nodes"]
    assert [each["name"] for each in linked][:2] == ["Weyland", "Acme Works"]
    for name in ("gaps", "conflicts", "topics", "handoffs", "deliveries", "experiments", "jobs"):
        assert "acme" in json.dumps(http.get(f"/{name}", **acme).json()[name]).lower(), name
    assert "nine" in http.get("/documents/hours.txt", **acme).text
    for refused in (
        http.delete("/documents/hours.txt", **acme),
        http.delete("/documents/hours.txt?purge=true", **acme),
        http.post("/rechunk", json={"name": "hours.txt"}, **acme),
        http.post("/cards/correct", json={"name": "hours.txt", "title": "Mine"}, **acme),
    ):
        assert (refused.status_code, "Yours are: acme-docs" in refused.text) == (403, True)
    http.post("/upload", files={"files": ("new.txt", b"Otters swim.")}, **acme).raise_for_status()
    assert "Otters" in http.post("/search", json={"query": "otters"}, **acme).text
    http.delete("/documents/Acme-team.md?purge=true", **acme).raise_for_status()
    assert "leads Project Acme at" not in http.post("/search", json={"query": "Acme"}, **acme).text
    database = http.host.workbench().settings.store.path
    assert b"leads Project Acme at" not in database.read_bytes()


def test_mcp_with_a_key_sees_only_that_keys_collections(two_merchants, tmp_path):
    settings = Settings.load(db=shutil.copy(two_merchants[0], tmp_path)).replace(llm={"model": ""})

    def said():
        tools = Tools(settings, two_merchants[1]["acme"])
        found = tools.search("Weyland"), tools.ask(NIGHT), tools.grid([NIGHT])
        found += (tools.graph_neighbours("Halden Tidal", 3),)
        tools.let_go()
        return repr(found)

    with serving(settings.store.path, llm={"model": ""}):
        through_the_app = said()
    for text in (through_the_app, said()):
        assert "Acme" in text and not MARKED.search(text)


def test_a_granted_corpus_ranks_as_a_file_with_nothing_else(demo_copy, demo):
    with Workbench(db=demo_copy) as workbench:
        service = service_of(workbench, workbench.keys.add("team", collections=["demo"]))
        base = service._workbench._retriever.corpus().base
        workbench.upload(
            [("other.txt", b"Gearboxes and rotors are cheap. " * 20)], collection="other"
        )
        for question in (
            "Who supplies the gearbox for Project Kestrel?",
            "Where did Solvang study?",
        ):
            own, alone = (each.search(question).results for each in (service._workbench, demo))
            assert [(x.passage.id, x.path) for x in own] == [(x.passage.id, x.path) for x in alone]
            assert [x.score for x in own] == pytest.approx([x.score for x in alone], abs=1e-3)
        assert service._workbench._retriever.corpus().base is base
        assert service.stats() == demo.stats()


def test_every_table_with_a_documents_words_has_a_granted_view(workbench):
    """A new table goes either among the views, or here once its queries keep to the viewer."""
    by_owner = "conversations messages gaps handoffs handoff_briefs runs jobs job_items customers"
    by_owner += " user_images"
    by_owner += " deliveries deleted"
    by_workspace = "profiles question_sets answer_runs grids preferences experiments searches"
    by_what_a_view_gave = "contents conflicts rulings comparisons entity_vectors search_outcomes"
    never_shown = """meta changes embedding_models stale_keys unlinked_chunks word_totals
        word_changes owners inbox api_keys people ended_sessions merchants bots channels"""
    with workbench._database.read() as cursor:
        tables = {
            name for (name,) in cursor.execute("SELECT table_name FROM duckdb_tables()").fetchall()
        }
    others = f"{by_owner} {by_workspace} {by_what_a_view_gave} {never_shown}".split()
    assert tables - {*granted_views.FILTERS, *granted_views.GRAPH} == set(others)
