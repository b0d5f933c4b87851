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
    """Streams `pieces`, then ends for the reason `ending`, or with None just stops."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pieces, self.ending, self.status, self.requests = [], "stop", 200, []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        lines = [{"message": {"role": "assistant", "content": text}} for text in server.pieces]
        if server.ending:
            lines.append(
                {"message": {"role": "assistant"}, "done": True, "done_reason": server.ending}
            )
        self.send_response(server.status)
        self.end_headers()
        for line in lines if server.status == 200 else [{"error": "scripted fault"}]:
            self.wfile.write(json.dumps(line).encode() + b"\n")

    def log_message(self, *_):
        pass
