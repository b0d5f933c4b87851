"""What models add to the graph, and what becomes of each kind of reply."""

import json
import time
from functools import partial

import pytest

from rag import ModelUnavailableError
from rag.models.llm import Llm
from tests.helpers.files import query, write
from tests.helpers.needs import real_ollama

TEXT = "It rained. Ada Byron founded Acme Works, which makes the pump. The pump causes noise."
TRIPLE = {"subject": "Acme Works", "predicate": "makes", "object": "the pump"}
TRIPLE |= {"category": "created_by", "confidence": 0.9}
ENTITIES = [{"name": "acme works", "type": "organisation"}, {"name": "pump", "type": "technology"}]
GOOD = json.dumps({"entities": ENTITIES, "triples": [TRIPLE]})


def reply(entities=ENTITIES, **triple):
    return json.dumps({"entities": entities, "triples": [TRIPLE | triple]})


@pytest.fixture
def acme(open_workbench, fake_ollama, tmp_path):
    workbench = open_workbench(llm={"base_url": fake_ollama.url})
    workbench.ingest(write(tmp_path, "acme.txt", TEXT))
    fake_ollama.pieces = [GOOD]
    return workbench


def enrich(workbench, *documents, **options):
    return workbench.jobs.run(workbench.enrichment.task(documents, **options))


def llm_edges(workbench):
    return workbench.graph.among(origin="llm").edges


def wait_until(condition):
    for _ in range(600):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("the condition was not met within 30 seconds")


def test_a_triple_links_to_known_entities_and_keeps_its_evidence(acme, fake_ollama):
    enrich(acme)
    [edge] = llm_edges(acme)
    assert str(edge) == "Acme Works → makes → pump"
    assert edge.category == "created_by"
    assert edge.confidence == 0.9
    assert edge.evidence == "Ada Byron founded Acme Works, which makes the pump."
    assert acme.graph.about("pump").entity.type == "technology"
    assert ("pump",) in query(acme, "SELECT name FROM entity_vectors")
    assert acme.search("Who makes the pump?").entities == ("pump",)
    assert fake_ollama.requests[0]["format"]["properties"]["entities"]["maxItems"] == 10
    assert acme.check().problems == ()


def test_a_relation_that_its_sentence_does_not_state_is_dropped(acme, fake_ollama):
    fake_ollama.pieces = [reply(predicate="recalled", confidence=0.95)]
    enrich(acme)
    assert llm_edges(acme) == ()
    assert query(acme, "SELECT dropped FROM extractions") == [(1,)]


def test_it_is_cached_outlasts_a_reingest_and_goes_with_its_document(acme, fake_ollama):
    enrich(acme)
    acme.jobs.run(acme.tasks.reindex("acme.txt", reembed=True))
    assert len(llm_edges(acme)) == 1
    acme.enrichment.withdraw()
    assert llm_edges(acme) == ()
    assert acme.graph.search("pump") == []
    enrich(acme)
    assert len(llm_edges(acme)) == 1
    assert len(fake_ollama.requests) == 1
    acme.edits.reject("pump", "Acme Works", "makes")
    assert llm_edges(acme) == ()
    acme.delete("acme.txt")
    tables = ("findings", "extractions", "entity_vectors", "names")
    assert [query(acme, f"FROM {table}") for table in tables] == [[]] * 4


def test_its_names_and_their_edits_outlast_other_documents(acme, fake_ollama):
    acme.upload([(f"{n}.txt", f"Ada Byron built a tidal barrage, {n}.".encode()) for n in "ab"])
    fake_ollama.pieces = [reply(subject="Ada Byron", object="tidal barrage")]
    enrich(acme)
    rename = acme.edits.rename("pump", "Big Pump")
    merge = acme.edits.merge("Acme Works", "Big Pump")
    acme.edits.undo(rename.id)
    assert acme.graph.about("pump").entity.name == "pump"
    acme.delete("a.txt")
    assert [each.target for each in llm_edges(acme)] == ["tidal barrage"]
    acme.enrichment.withdraw()
    acme.purge("a.txt")
    assert acme.edits.listing() == [merge]


MALFORMED = {  # the reply, its status, if it was repaired, the edges kept, the items dropped
    "a code fence and chatter": (f"Sure!\n```json\n{GOOD}\n```", "valid", 1, 1, 0),
    "single quotes and a last comma": (
        GOOD.replace('"', "'").replace("]}", ",]}"),
        "valid",
        1,
        1,
        0,
    ),
    "thinking aloud": (f"<think>{{hmm}}</think>{GOOD}", "valid", 0, 1, 0),
    "bare names": (reply(["Acme Works", "pump"]), "valid", 1, 1, 0),
    "a triple with no predicate": (reply(predicate=None), "valid", 1, 0, 1),
    "a confidence in words": (reply(confidence="high"), "valid", 1, 0, 1),
    "a low confidence": (reply(confidence=0.5), "valid", 0, 0, 1),
    "an invented end": (reply(object="turbine"), "valid", 0, 0, 1),
    "a pronoun for an end": (reply(subject="It"), "valid", 0, 0, 1),
    "all invented": (reply([{"name": "Zeus"}], subject="Zeus"), "ungrounded", 0, 0, 2),
    "empty lists": ('{"entities": [], "triples": []}', "empty", 0, 0, 0),
    "nothing": ("", "empty", 0, 0, 0),
    "prose": ("I cannot help with that.", "unparsable", 0, 0, 0),
    "another shape": ('{"entities": "Acme", "nodes": 3}', "unparsable", 0, 0, 0),
    "cut off": (GOOD[:-70], "truncated", 0, 0, 1),
}


def test_each_kind_of_malformed_reply_is_accounted_for(acme, fake_ollama, caplog):
    outcomes = {}
    for kind, (text, *_) in MALFORMED.items():
        fake_ollama.pieces, fake_ollama.ending = [text], "length" if kind == "cut off" else "stop"
        acme.enrichment.withdraw()
        enrich(acme, model=kind)
        [health] = (each for each in acme.enrichment.health() if each.model == kind)
        [status] = (name for name, count in health.counts.items() if count)
        outcomes[kind] = (text, status, health.repaired, len(llm_edges(acme)), health.dropped)
        failures = acme.enrichment.failures(kind)
        assert [each.reply for each in failures] == ([] if status == "valid" else [text])
        assert all(f"chunk {each.chunk_id} by {kind}: {status}" in caplog.text for each in failures)
    assert outcomes == MALFORMED


@pytest.mark.parametrize(("failing", "advice"), [(2, ""), (3, "Retry"), (4, "larger model")])
def test_health_warns_and_only_failures_are_retried(acme, fake_ollama, failing, advice):
    acme.upload((f"{n}.txt", f"{TEXT} {n}".encode()) for n in range(9))
    fake_ollama.pieces = ["No."]
    enrich(acme, *(f"{n}.txt" for n in range(failing)))
    fake_ollama.pieces = [GOOD]
    enrich(acme, "acme.txt", *(f"{n}.txt" for n in range(failing, 9)))
    [health] = acme.enrichment.health()
    if advice:
        assert advice in health.advice
    else:
        assert health.advice == ""
    enrich(acme, only_failed=True)
    assert len(fake_ollama.requests) == 10 + failing
    assert acme.enrichment.health()[0].success == 1


def test_it_pauses_gives_way_to_an_ingest_and_resumes(acme, fake_ollama):
    fake_ollama.pause_at = 0
    job = acme.jobs.submit(acme.enrichment.task())
    wait_until(lambda: fake_ollama.requests)
    assert acme.upload([("b.txt", b"Bees hum.")]).ok
    wait_until(lambda: len(fake_ollama.requests) == 2)
    acme.jobs.pause(job)
    assert acme.jobs.wait(job).state == "paused"
    assert acme.enrichment.health() == []
    fake_ollama.go_on.set()
    acme.jobs.resume(job)
    assert acme.jobs.wait(job).state == "done"
    assert len(llm_edges(acme)) == 1


def test_a_server_that_fails_is_not_held_against_the_model(acme, fake_ollama):
    fake_ollama.status = 404
    with pytest.raises(ModelUnavailableError, match="ollama pull"):
        enrich(acme)
    assert acme.enrichment.health() == []


def test_two_models_are_compared_on_one_sample_and_add_nothing(acme, fake_ollama):
    acme.upload((f"{n}.txt", f"{TEXT} {n}".encode()) for n in range(4))
    acme.jobs.run(acme.enrichment.trial_task(["big", "small"], sample=2))
    texts = [each["messages"][1]["content"] for each in fake_ollama.requests]
    assert texts[:2] == texts[2:]
    assert llm_edges(acme) == ()
    assert [(h.model, h.chunks) for h in acme.enrichment.health(sample=2)] == [
        ("big", 2),
        ("small", 2),
    ]


def test_a_ner_model_types_what_the_wording_does_not(holding):
    workbench = holding(a="We met Angela Merkel and then visited Siemens, before we saw Hamburg.")
    workbench.jobs.run(workbench.enrichment.typing_task())
    types = {each.name: each.type for each in workbench.graph.search()}
    assert types == {"Angela Merkel": "person", "Siemens": "organisation", "Hamburg": "location"}


def test_a_real_ollama_replies_in_the_schema(open_workbench, tmp_path):
    workbench = open_workbench(llm=real_ollama(), enrich={"max_entities": 2})
    workbench.ingest(write(tmp_path, "a.txt", "Ada Byron founded Acme Works in London."))
    enrich(workbench)
    [health] = workbench.enrichment.health()
    assert (health.success, health.repaired) == (1, 0), workbench.enrichment.failures()
    assert health.entities_a_chunk > 0
    assert workbench.check().problems == ()


@pytest.mark.parametrize(
    ("fault", "cause"),
    [({"ending": None}, "stopped in the middle"), ({"status": 500}, "scripted fault")],
)
def test_a_chunk_on_which_the_model_always_fails_is_skipped_and_reported(
    acme, fake_ollama, tmp_path, monkeypatch, fault, cause
):
    monkeypatch.setattr("rag.graph.enrichment.enrich_job.Llm", partial(Llm, waits=(0, 0, 0)))
    acme.ingest(write(tmp_path, "0.txt", "Poison poison poison."))
    working = {"ending": "stop", "status": 200}
    fake_ollama.script = lambda request: working | (fault if "Poison" in str(request) else {})
    job = enrich(acme)
    [failure] = acme.enrichment.failures()
    assert (job.state, job.message) == ("done", "1 chunk gave nothing usable.")
    assert (failure.document, failure.status) == ("0.txt", "failed")
    assert cause in failure.reply
    assert sum("Poison" in str(each) for each in fake_ollama.requests) in (3, 4)
    assert len(llm_edges(acme)) == 1
