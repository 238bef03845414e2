"""A model server on loopback that speaks OpenAI's protocol and replies as a test tells it to."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

INPUT_TOKENS = 1000
OUTPUT_TOKENS = 100


@dataclass
class Request:
    body: dict
    headers: dict

    @property
    def text(self):
        return self.body["messages"][-1]["content"]

    @property
    def data(self):
        return json.loads(self.text)

    @property
    def is_reflection(self):
        return "finding" in self.data


@dataclass
class Response:
    body: dict | str
    status: int = 200
    headers: dict = field(default_factory=dict)
    seconds_per_byte: float = 0


def says(content, finish_reason="stop"):
    message = {"role": "assistant", "content": content}
    return Response(
        {
            "id": "reply",
            "object": "chat.completion",
            "created": 0,
            "model": "test",
            "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
            "usage": {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS},
        }
    )


def fails(status, message="it went wrong", retry_after="0"):
    return Response({"error": {"message": message}}, status, {"Retry-After": retry_after})


def answers(request, accounts_by_word):
    """JSON that gives each row the accounts of the first word that is in its text."""
    found = []
    for row in request.data["rows"]:
        if words := [word for word in accounts_by_word if word in row["text"]]:
            found.append({"id": row["id"], "accounts": accounts_by_word[words[0]].split()})
    return json.dumps({"answers": found})


def knows(accounts_by_word):
    return lambda request: says(answers(request, accounts_by_word))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(body, {name.lower(): value for name, value in self.headers.items()})
        self.server.requests.append(request)
        response = self.server.respond(request)
        text = response.body if isinstance(response.body, str) else json.dumps(response.body)
        payload = text.encode()
        headers = {"Content-Type": "application/json", "Content-Length": len(payload)}
        with suppress(ConnectionError):
            self.send_response(response.status)
            for name, value in (headers | response.headers).items():
                self.send_header(name, value)
            self.end_headers()
            while response.seconds_per_byte and not self.server.closing.wait(
                response.seconds_per_byte
            ):
                self.wfile.write(payload[:1])
                payload = payload[1:]
            self.wfile.write(payload)

    def log_message(self, *_):
        pass


@contextmanager
def model_server():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.requests = []
        server.respond = knows({})
        server.closing = threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
