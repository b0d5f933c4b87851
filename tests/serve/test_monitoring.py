import csv
import io
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pandas as pd
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families

from pages.components.tables import as_csv
from rag import Workbench
from tests.helpers.api import serving
from tests.helpers.needs import ROOT

LEADER = {"query": "Who leads Project Kestrel?"}


def fail(*_):
    raise ValueError("Kestrel")


def test_requests_are_counted_timed_and_logged_without_their_text(demo_copy, capfd, monkeypatch):
    with serving(demo_copy, alerts={"search_p95_ms": 0.001}) as http:
        for _ in range(5):
            http.post("/search", json=LEADER, headers={"X-Request-ID": "mine-1"})
        asked = http.post("/query", json=LEADER | {"mode": "quote", "conversation": "new"}).json()
        http.post("/feedback", json={"turn": asked["turn"], "thumb": "up"})
        monkeypatch.setattr(Workbench, "files", fail)
        failed = http.get("/documents").headers["X-Request-ID"]
        http.get("/documents/Kestrel")
        http.get("/health")
        report, metrics = http.get("/system").json(), http.get("/metrics").text
    traffic = report["traffic"]
    counts = [traffic[key] for key in ("requests", "rejected", "failed", "searches", "cache_hits")]
    assert counts == [9, 1, 1, 6, 4]
    assert {"embed", "dense", "chains", "gate"} <= traffic["stages"].keys()
    assert (traffic["topics"], traffic["layers"]) == ({"Project Kestrel": 6}, {"quoted": 1})
    assert (report["satisfaction"], traffic["errors"][0]["request_id"]) == (
        {"up": 1, "down": 0},
        failed,
    )
    warnings = " ".join(report["warnings"])
    assert all(words in warnings for words in ("One search", "1 of 9 requests", "no backup"))
    checks = {each["name"]: each for each in report["checks"]}
    assert (checks["embedder"]["status"], checks["ollama"]["status"]) == ("ok", "warning")
    samples = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(metrics)
        for sample in family.samples
    }
    assert samples["throughline_requests_total", "search", "ok"] == 5
    assert samples["throughline_stored", "documents"] == 51
    log = capfd.readouterr().err
    lines = [json.loads(line) for line in log.splitlines()]
    assert lines[0]["request_id"] == "mine-1"
    assert lines[0]["operation"] == "search"
    assert "Kestrel" not in log
    assert [line["status"] for line in lines if "error" in line] == [500, 404]
    assert [line["request_id"] for line in lines if line.get("fault") == "ValueError"] == [failed]


def test_spans_and_questions_go_out_when_that_is_set(demo_copy, capfd):
    received = []

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            received.append(ExportTraceServiceRequest.FromString(body))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Collector) as collector:
        threading.Thread(target=collector.serve_forever, args=[0.01], daemon=True).start()
        log = {"otlp_endpoint": f"http://127.0.0.1:{collector.server_port}/v1/traces", "text": True}
        with serving(demo_copy, log=log) as http:
            http.post(
                "/search", json=LEADER, headers={"traceparent": f"00-{'ab' * 16}-{'cd' * 8}-01"}
            )
        collector.shutdown()
    spans = {each.name: each for each in received[0].resource_spans[0].scope_spans[0].spans}
    span = spans["search"]
    by_id = {each.span_id: each for each in spans.values()}
    assert span.parent_span_id.hex() == "cd" * 8
    assert (spans["embed"].parent_span_id, spans["chains"].parent_span_id) == (span.span_id,) * 2
    assert by_id[spans["dense"].parent_span_id].name == "fusion"
    for stage in (each for each in spans.values() if each is not span):
        outer = by_id[stage.parent_span_id]
        assert stage.trace_id == span.trace_id
        assert outer.start_time_unix_nano <= stage.start_time_unix_nano
        assert stage.end_time_unix_nano <= outer.end_time_unix_nano
    assert (span.name, span.trace_id.hex()) == ("search", "ab" * 16)
    assert "throughline.stage.dense.ms" in [each.key for each in span.attributes]
    assert LEADER["query"] in capfd.readouterr().err


def test_every_metric_and_label_of_the_grafana_dashboard_exists(demo_copy):
    with serving(demo_copy) as http:
        http.post("/query", json=LEADER | {"mode": "quote"})
        families = text_string_to_metric_families(http.get("/metrics").text)
    labels = {sample.name: set(sample.labels) for each in families for sample in each.samples}
    panels = json.loads((ROOT / "docs" / "grafana-dashboard.json").read_bytes())["panels"]
    queries = [target for panel in panels for target in panel["targets"]]
    assert len(queries) >= len(panels) >= 8
    for query in queries:
        [metric] = set(re.findall(r"(\w+)\{", query["expr"]))
        grouped = ",".join(re.findall(r"by \(([^)]*)\)", query["expr"]))
        matched = re.findall(r"(\w+)[=!][~=]?\"", query["expr"])
        used = {*re.findall(r"\w+", grouped), *matched} - {"instance"}  # Prometheus adds that
        assert used <= labels[metric], query
        assert set(re.findall(r"\{\{(\w+)", query["legendFormat"])) <= used | {"instance"}


def test_no_exported_csv_cell_is_a_formula(holding, tmp_path):
    cells = ["=1+1", "+A1 cell", "-2+3", "@SUM(A1)"]
    workbench = holding(**{cell: (cell, f"{cell} is text.") for cell in cells})
    workbench.backups.export(tmp_path / "out", "csv")
    with (tmp_path / "out" / "documents.csv").open() as file:
        assert [row["title"] for row in csv.DictReader(file)] == [f"'{cell}" for cell in cells]
    table = pd.DataFrame({"=name": [*cells, " =1"], "gain": [-0.5] * 5})
    rows = list(csv.reader(io.StringIO(as_csv(table).decode("utf-8-sig"))))
    assert rows == [["'=name", "gain"], *([f"'{cell}", "-0.5"] for cell in [*cells, " =1"])]


def test_the_size_of_the_database_counts_the_latest_writes(demo_copy):
    with serving(demo_copy) as http:
        before = http.get("/system").json()["checks"][0]["detail"]
        http.post(
            "/profiles", json={"name": "long", "settings": {"private": "x" * 200_000}}
        ).raise_for_status()
        assert http.get("/system").json()["checks"][0]["detail"] != before
