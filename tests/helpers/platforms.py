"""LINE, Messenger and Instagram on loopback, and the events that they would post.

LINE's own SDK parses each of its events, and checks each request to it against its models.
"""

import hmac
import json
import threading
import time
from base64 import b64encode
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl, urlsplit
from uuid import UUID

from linebot.v3 import WebhookParser
from linebot.v3.messaging import PushMessageRequest, ReplyMessageRequest
from linebot.v3.webhooks import MessageEvent

SECRET, TOKEN, PAGE = "the-channel-secret", "the-access-token", "1001"
PHOTO = b"\x89PNG a photo"
HANG_UP = "hang up"  # as a fault: take the message, and close the connection with no reply
_numbers = count(1)


class FakePlatforms(ThreadingHTTPServer):
    """`received` has what each customer got, and `calls` each request to send.

    Such a request takes the next of the `faults`, a status and a body, while those last. Any other
    path gets its entry in `replies`, which may be a function of the request's fields.
    """

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.received, self.calls, self.faults, self.invalid = defaultdict(list), [], [], []
        self.used, self.asked, self.is_open = set(), [], threading.Event()
        self.replies = {
            "/v2/bot/info": {"userId": "Ubot", "displayName": "Acme on LINE"},
            "/v26.0/me": {"id": PAGE, "name": "Acme Page", "user_id": PAGE, "username": "acme"},
            "/v26.0/me/subscribed_apps": {"success": True},
        }
        self.is_open.set()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    @property
    def settings(self):
        meta = {"api": self.url, "dialog": self.url, "media_hosts": ["127.0.0.1"]}
        return {
            "line": {"api": self.url, "data_api": self.url},
            "facebook": meta,
            "instagram": meta | {"token_api": self.url},
            "channels": {"retry_seconds": 0.01, "attempts": 3},
        }

    def wait_for(self, customer, count=1):
        until(lambda: len(self.received[customer]) >= count or self.invalid)
        assert self.invalid == []
        return self.received[customer]

    def handle_error(self, *_):
        pass  # a client that is killed is what one test is about


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer(dict(parse_qsl(urlsplit(self.path).query)))

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        if not self.path.endswith(("/reply", "/push", "/messages")):
            return self.answer(dict(parse_qsl(f"{urlsplit(self.path).query}&{body}")))
        server, request, kind = self.server, json.loads(body), self.path.rsplit("/", 1)[1]
        server.is_open.wait(60)
        try:
            customer, messages, once = self.checked(kind, request)
        except (AssertionError, ValueError, KeyError, TypeError) as error:
            server.invalid.append((request, error))
            return self.send(400, {})
        server.calls.append((kind, request, once))
        fault = server.faults.pop(0) if server.faults else None
        if fault not in (None, HANG_UP):
            return self.send(*fault)
        if once in server.used:
            return self.send(400 if kind == "reply" else 409, {"message": "Invalid reply token"})
        server.used |= {once} - {None}
        server.received[customer] += messages
        return None if fault else self.send(200, {})

    def checked(self, kind, request):
        assert self.headers["Authorization"].startswith("Bearer the-")
        if kind == "messages":
            assert request["messaging_type"] in ("RESPONSE", "MESSAGE_TAG")
            return request["recipient"]["id"], [request["message"]], None
        model = ReplyMessageRequest if kind == "reply" else PushMessageRequest
        assert model.from_dict(request).to_dict().items() >= request.items()
        if kind == "reply":
            assert "X-Line-Retry-Key" not in self.headers
            return request["replyToken"].split()[0], request["messages"], request["replyToken"]
        return request["to"], request["messages"], UUID(self.headers["X-Line-Retry-Key"])

    def answer(self, fields):
        path = urlsplit(self.path).path
        self.server.asked.append((path, fields))
        if path.endswith(("/content", "/photo")):
            return self.send(200, PHOTO)
        reply = self.server.replies.get(path, (404, {}))
        reply = reply(fields) if callable(reply) else reply
        return self.send(*reply) if isinstance(reply, tuple) else self.send(200, reply)

    def send(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    def log_message(self, *_):
        pass


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.02)
    return found


def line_event(customer, message, *, age=0, **changes):
    number = next(_numbers)
    message = {"type": "text", "text": message} if isinstance(message, str) else message
    return {
        "type": "message",
        "mode": "active",
        "timestamp": int(1000 * (time.time() - age)),
        "source": {"type": "user", "userId": customer},
        "webhookEventId": f"event-{number}",
        "deliveryContext": {"isRedelivery": False},
        "replyToken": f"{customer} {number}",
        "message": {"id": str(number), "quoteToken": "q", **message},
        **changes,
    }


def line_post(*events, secret=SECRET):
    body = json.dumps({"destination": "Ubot", "events": events}, ensure_ascii=False)
    signature = b64encode(hmac.digest(secret.encode(), body.encode(), "sha256")).decode()
    assert all(isinstance(x, MessageEvent) for x in WebhookParser(secret).parse(body, signature))
    return {"content": body.encode(), "headers": {"X-Line-Signature": signature}}


def meta_event(customer, message, *, age=0):
    message = {"text": message} if isinstance(message, str) else message
    return {
        "sender": {"id": customer},
        "timestamp": int(1000 * (time.time() - age)),
        "message": {"mid": f"m.{next(_numbers)}", **message},
    }


def meta_post(*events, secret=SECRET, entries=None):
    entries = entries or [{"id": PAGE, "messaging": events}]
    body = json.dumps({"object": "page", "entry": entries}).encode()
    signature = f"sha256={hmac.digest(secret.encode(), body, 'sha256').hex()}"
    return {"content": body, "headers": {"X-Hub-Signature-256": signature}}
