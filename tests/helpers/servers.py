"""Servers on loopback: the real app, and a stand-in for Ollama's faults and scripted replies."""

import json
import select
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

    It has OpenAI's API under /v1. A piece that is a dict is a whole message. A call for JSON gets
    `plan`. Calls take their status from `statuses` while those last, and `script` may change any
    of this at each. A reply waits for `go_on` before its piece number `pause_at`, and meanwhile
    sets `hung_up` if its client does.
    """

    daemon_threads = True

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.socket = tls.wrap_socket(self.socket, server_side=True) if tls else self.socket
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.reset()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def reset(self):
        self.pieces, self.ending, self.status, self.requests = [], "stop", 200, []
        self.plan, self.statuses, self.context_length = None, [], 8192
        self.pause_at, self.go_on, self.hung_up = None, threading.Event(), threading.Event()
        self.script, self.error, self.prompt_tokens = None, "scripted fault", 0
        self.models = {"granite4:micro-h": {}, "tiny:latest": {}}  # with what is said of each
        self.authorization = None

    def handle_error(self, *_):
        pass  # a client that hangs up is what some tests are about


class _Handler(BaseHTTPRequestHandler):
    @property
    def is_openai(self):
        return self.path.startswith("/v1/")

    def do_GET(self):
        self.begin(200)
        listed = [{"model": name, "id": name} | facts for name, facts in self.server.models.items()]
        self.send({"data" if self.is_openai else "models": listed})

    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/api/show":
            self.begin(server.status)
            facts = {"model_info": {"fake.context_length": server.context_length}}
            self.send(facts | server.models.get(request["model"], {}))
            return
        server.requests.append(request)
        server.authorization = self.headers["Authorization"]
        if server.script:
            vars(server).update(server.script(request))
        status = server.statuses.pop(0) if server.statuses else server.status
        if status != 200:
            self.begin(status)
            error = f"model '{request['model']}' not found" if status == 404 else server.error
            self.send({"error": {"message": error} if self.is_openai else error})
            return
        is_plan = (request.get("format") or request.get("response_format")) and server.plan
        self.stream([json.dumps(server.plan)] if is_plan else server.pieces)

    def stream(self, pieces):
        server = self.server
        for number, piece in enumerate(pieces):
            if number == server.pause_at:
                self.pause()
            if not number:  # as the real one, it sends nothing before the first word
                self.begin(200, "text/event-stream")
            self.send_part(piece if isinstance(piece, dict) else {"content": piece})
        if not pieces:
            self.begin(200, "text/event-stream")
        if server.ending:
            self.send_part({}, server.ending)

    def pause(self):
        for _ in range(3000):
            if select.select([self.connection], [], [], 0)[0]:
                self.server.hung_up.set()
            if self.server.go_on.wait(0.02):
                return

    def send_part(self, message, ending=None):
        tokens = self.server.prompt_tokens if ending else 0
        if self.is_openai:
            choice = {"delta": message, "finish_reason": ending}
            event = json.dumps({"choices": [choice], "usage": {"prompt_tokens": tokens}})
            self.wfile.write(f"data: {event}\n\n".encode())
        else:
            done = {"done": bool(ending), "done_reason": ending, "prompt_eval_count": tokens}
            self.send({"message": message} | done)

    def begin(self, status, media_type="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", media_type)
        self.end_headers()

    def send(self, line):
        self.wfile.write(json.dumps(line).encode() + b"\n")

    def log_message(self, *_):
        pass
