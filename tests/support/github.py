"""As much of GitHub as the Action talks to, on loopback: issue comments, who a token is, and a private git remote."""

import json
import os
import subprocess
from base64 import b64encode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

TOKEN = "token-of-the-job"
THREAD = "/api/v3/repos/acme/shop/issues/7/comments"
PULL_REQUEST = "/api/v3/repos/acme/shop/pulls/7"


class Fault(NamedTuple):
    method: str
    status: int
    headers: tuple = ()
    message: str = "failed"
    takes_effect: bool = False


class GitHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.api_url = f"{self.url}/api/v3"
        self.login = "github-actions[bot]"  # whose the token is
        self.comments = []
        self.reviews = []
        self.refuses_reviews = False
        self.faults = []  # each answers the next request with its method
        self.requests = []
        self.repositories = None  # a folder to serve with git

    def add(self, body, login="reviewer"):
        self.comments.append({"id": len(self.comments) + 1, "body": body, "user": {"login": login}})

    def count(self, method):
        return sum(seen == method and "/issues/" in path for seen, path in self.requests)

    def answer(self, method, path, query, body):
        if len((body or {}).get("body", "")) > 65_536:
            return 422, {"message": "Body is too long"}, ()
        if (method, path) == ("GET", THREAD):
            size, page = int(query.get("per_page", [30])[0]), int(query.get("cursor", [0])[0])
            link = ("Link", f'<{self.url}{THREAD}?per_page={size}&cursor={page + 1}>; rel="next"')
            return 200, self.comments[page * size :][:size], [link] * bool(self.comments[(page + 1) * size :])
        if (method, path) == ("POST", THREAD):
            self.add(body["body"], self.login)
            return 201, self.comments[-1], ()
        if method == "PATCH" and path.startswith("/api/v3/repos/acme/shop/issues/comments/"):
            self.comments[int(path.rpartition("/")[2]) - 1].update(body)
            return 200, {}, ()
        if (method, path) == ("GET", f"{PULL_REQUEST}/comments"):
            return 200, [comment for review in self.reviews for comment in review["comments"]], ()
        if (method, path) == ("POST", f"{PULL_REQUEST}/reviews"):
            if self.refuses_reviews:
                return 422, {"message": "Line could not be resolved"}, ()
            self.reviews.append(body)
            return 200, {}, ()
        if path == "/api/v3/user":
            is_app = self.login.endswith("[bot]")
            return (
                (403, {"message": "Not accessible by integration"}, ()) if is_app else (200, {"login": self.login}, ())
            )
        if path == "/api/graphql":
            return 200, {"data": {"viewer": {"login": self.login}}}, ()
        return 404, {"message": "Not Found"}, ()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        github, address = self.server, urlsplit(self.path)
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if not address.path.startswith("/api/"):
            return self.serve_git(address, data)
        github.requests.append((self.command, address.path))
        if self.headers.get("Authorization") != f"Bearer {TOKEN}":
            return self.reply(401, b"{}")
        fault = next((fault for fault in github.faults if fault.method == self.command), None)
        if not fault or fault.takes_effect:
            request = self.command, address.path, parse_qs(address.query), json.loads(data or "null")
            status, body, headers = github.answer(*request)
        if fault:
            github.faults.remove(fault)
            status, body, headers = fault.status, {"message": fault.message}, fault.headers
        return self.reply(status, json.dumps(body).encode(), headers)

    do_POST = do_PATCH = do_GET

    def serve_git(self, address, data):
        if self.headers.get("Authorization") != f"Basic {b64encode(f'x-access-token:{TOKEN}'.encode()).decode()}":
            return self.reply(403, b"")
        variables = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.server.repositories),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "REQUEST_METHOD": self.command,
            "PATH_INFO": address.path,
            "QUERY_STRING": address.query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        output = subprocess.run(["git", "http-backend"], input=data, env=variables, capture_output=True).stdout
        head, _, body = output.partition(b"\r\n\r\n")
        return self.reply(200, body, [line.split(": ", 1) for line in head.decode().splitlines()])

    def reply(self, status, body, headers=()):
        self.send_response(status)
        for name, value in (*headers, ("Content-Length", len(body))):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with GitHub() as github:
        Thread(target=github.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield github
        finally:
            github.shutdown()
