"""A burst of customers' messages at a real server, while it ingests."""

import hmac
import json
import os
import socket
import subprocess
import sys
import threading
import time
from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import click
import httpx
import numpy as np

from benchmarks.options import data_option, work_folder
from benchmarks.sets import records, write_records
from rag.core.channels import ChannelAddress
from rag.core.config.settings import Settings
from rag.evaluate.questions.files import read_set
from rag.evaluate.questions.records import evenly_spaced
from rag.workbench import Workbench

_SECRET = "benchmark"
_LONGEST_WAIT = 900

Replies = dict[str, list[tuple[str, float]]]  # by customer: each reply token or "", and its time


@contextmanager
def _line(replies: Replies) -> Iterator[str]:
    """Stand in for LINE's API, and note each call."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            token = request.get("replyToken", "")
            replies[request.get("to") or token.split()[0]].append((token, time.time()))
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@contextmanager
def _served(database: Path, line: str, folder: Path) -> Iterator[httpx.Client]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {
        "LINE__API": line,
        "LLM__MODEL": "",
        "SERVER__FOLDERS": str(folder),
        "LOG__LEVEL": "warning",
    }
    env = os.environ | {f"THROUGHLINE_{name}": value for name, value in settings.items()}
    program = [
        sys.executable,
        "-c",
        "from rag.serve.cli import main; main()",
        "--db",
        str(database),
    ]
    with (
        subprocess.Popen([*program, "serve", f"--port={port}"], env=env) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=120) as http,
    ):
        try:
            while process.poll() is None:
                with suppress(httpx.ConnectError):
                    http.get("/api/health")
                    break
                time.sleep(0.1)
            yield http
        finally:
            process.terminate()


def _acknowledged(http: httpx.Client, number: int, customer: str, text: str, at: float) -> float:
    """Post a message at a time, and return the seconds from then until it was acknowledged."""
    time.sleep(max(0, at - time.time()))
    event = {
        "type": "message",
        "webhookEventId": str(number),
        "timestamp": int(at * 1000),
        "source": {"type": "user", "userId": customer},
        "replyToken": f"{customer} {number}",
        "message": {"type": "text", "text": text},
    }
    body = json.dumps({"destination": "bot", "events": [event]}).encode()
    signed = {"x-line-signature": b64encode(hmac.digest(_SECRET.encode(), body, "sha256")).decode()}
    http.post("/webhook/line/shop/help", content=body, headers=signed).raise_for_status()
    return time.time() - at


@click.command()
@click.option("--events", default=200, type=click.IntRange(1))
@click.option("--customers", default=50, type=click.IntRange(1))
@click.option("--seconds", default=10.0, help="How long the burst lasts.")
@data_option
def main(events: int, customers: int, seconds: float, data: Path) -> None:
    """Ask stackfaq's questions over LINE while scifact is ingested. Every tenth comes twice."""
    texts = [each.text for each in evenly_spaced(read_set(data / "stackfaq").questions, events)]
    replies: Replies = defaultdict(list)
    with work_folder(None) as work, _line(replies) as line:
        write_records(corpus := work / "scifact.jsonl", records(data / "scifact"))
        with Workbench(Settings(), db=work / "kb.duckdb") as workbench:
            workbench.ingest(data / "stackfaq" / "corpus.jsonl", collection="faq", kind="faq")
            workbench.merchants.save("shop", ["faq"])
            workbench.bots.save("shop", "help", {})
            workbench.channels.connections.enter(
                ChannelAddress("line", "shop", "help"), _SECRET, "t"
            )
        with _served(work / "kb.duckdb", line, work) as http, ThreadPoolExecutor(64) as pool:
            job = http.post(
                "/api/ingest", json={"paths": [str(corpus)], "background": True}
            ).json()["job"]
            start = time.time() + 5
            sends = [
                (n, f"U{n % customers}", x, start + n * seconds / events)
                for n, x in enumerate(texts)
            ]
            sends += [(*each[:3], each[3] + 0.5) for each in sends[::10]]
            waits = list(
                pool.map(lambda x: _acknowledged(http, *x), sorted(sends, key=lambda x: x[3]))
            )
            state = http.get(f"/api/jobs/{job}").json()["job"]["state"]
            while (
                sum(map(len, replies.values())) < len(texts) and time.time() < start + _LONGEST_WAIT
            ):
                time.sleep(0.5)
            time.sleep(3)  # for any that would come twice
            ids = [x["id"] for x in http.get("/api/conversations").json()["conversations"]]
            talks = [http.get(f"/api/conversations/{x}").json()["turns"] for x in ids]
    asked = sorted([x["question"] for x in turns] for turns in talks)
    is_in_order = asked == sorted(
        filter(None, ([x.strip() for x in texts[n::customers]] for n in range(customers)))
    )
    calls = [at for each in replies.values() for _, at in each]
    p50, p99, most = 1000 * np.percentile(waits, [50, 99, 100])
    click.echo(f"{len(texts)} messages; the ingest was {state} at the end of the burst.")
    click.echo(f"Acknowledged in {p50:.0f} ms (p50), {p99:.0f} ms (p99), {most:.0f} ms at most.")
    click.echo(f"{len(calls)} replies, the last after {max(calls) - start:.0f} s.")
    click.echo(f"Each answered once and in its customer's order: {is_in_order}.")


if __name__ == "__main__":
    main()
