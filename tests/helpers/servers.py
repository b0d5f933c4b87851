"""Servers on loopback: the real app, and a stand-in for Ollama's faults and scripted replies."""

import json
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def running_app(command, *, port, log, **options):
    """Run the app until the block ends, and give its address."""
    url = f"http://127.0.0.1:{port}"
    with log.open("w") as out:
        process = subprocess.Popen(command, stdout=out, stderr=subprocess.STDOUT, **options)
    try:
        for _ in range(600):
            assert process.poll() is None, log.read_text()
            try:
                httpx.get(f"{url}/api/health", trust_env=False, timeout=30)
                break
            except httpx.ConnectError:
                time.sleep(0.1)
        yield url
    finally:
        process.terminate()
        try:
            process.wait(20)
        except subprocess.TimeoutExpired:
            process.kill()


class FakeOllama(ThreadingHTTPServer):
    """Streams `pieces`, then ends for the reason `ending`, or with None just stops.

    A call for JSON gets `plan`. Calls take their status from `statuses` while those last. A reply
    waits for `go_on` before its piece number `pause_at`.
    """

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.reset()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def reset(self):
        self.pieces, self.ending, self.status, self.requests = [], "stop", 200, []
        self.plan, self.statuses, self.context_length = None, [], 8192
        self.pause_at, self.go_on = None, threading.Event()

    def handle_error(self, *_):
        pass  # a client that hangs up is what some tests are about


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.begin(200)
        self.send({"models": [{"model": "granite4:micro-h"}, {"model": "tiny:latest"}]})

    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/api/show":
            self.begin(server.status)
            self.send({"model_info": {"fake.context_length": server.context_length}})
            return
        server.requests.append(request)
        status = server.statuses.pop(0) if server.statuses else server.status
        self.begin(status)
        if status != 200:
            self.send({"error": "scripted fault"})
            return
        is_plan = request.get("format") and server.plan
        for number, text in enumerate([json.dumps(server.plan)] if is_plan else server.pieces):
            if number == server.pause_at:
                server.go_on.wait(60)
            self.send({"message": {"role": "assistant", "content": text}})
        if server.ending:
            self.send(
                {"message": {"role": "assistant"}, "done": True, "done_reason": server.ending}
            )

    def begin(self, status):
        self.send_response(status)
        self.end_headers()

    def send(self, line):
        self.wfile.write(json.dumps(line).encode() + b"\n")

    def log_message(self, *_):
        pass
