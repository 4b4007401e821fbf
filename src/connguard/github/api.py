"""GitHub's REST API, with its rules for paging, rate limits and retries."""

import json
import time
from collections.abc import Callable, Iterator
from email.message import Message
from http.client import HTTPException
from typing import Any, NamedTuple
from urllib.error import HTTPError
from urllib.parse import urljoin, urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from connguard import __version__
from connguard.model.patterns import regex

ATTEMPTS = 4
_PATIENCE = 300  # seconds that one run may spend waiting
_TIMEOUT = 30
_BETWEEN_WRITES = 1
_REDIRECTS = (301, 302, 307, 308)
_NEXT_PAGE = regex(r'<([^>]+)>\s*;\s*rel="next"')


class ApiError(Exception):
    pass


class ForbiddenError(ApiError):
    """The token may not do this."""


class UncertainError(ApiError):
    """A POST failed in a way that does not show whether it took effect, so it is not simply sent again."""


class _Response(NamedTuple):
    status: int  # 0: no answer
    headers: Message
    body: bytes


class _NoRedirects(HTTPRedirectHandler):
    """urllib would take the token along to any host."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


class Api:
    def __init__(self, url: str, token: str, sleep: Callable[[float], None] = time.sleep) -> None:
        self.url = url.rstrip("/")
        self._token = token
        self._sleep = sleep
        self._waited = 0.0
        self._has_written = False

    def call(self, method: str, path: str, body: object = None) -> Any:
        return _decode(self._request(method, urljoin(f"{self.url}/", path), body))

    def pages(self, path: str) -> Iterator[dict[str, Any]]:
        """Every item of a list. A page is fetched when the one before it is used up."""
        url, seen = f"{self.url}/{path}?per_page=100", set()
        while url not in seen:
            seen.add(url)
            response = self._request("GET", url, None)
            if not isinstance(items := _decode(response), list):
                raise ApiError("GitHub did not answer with a list")
            yield from (item for item in items if isinstance(item, dict))
            if link := _NEXT_PAGE.search(response.headers.get("link", "")):
                url = urljoin(url, link[1])

    def wait(self, seconds: float, why: str) -> None:
        self._waited += seconds
        if self._waited > _PATIENCE:
            raise ApiError(f"{why}, and a wait of {seconds:.0f} s is too long")
        self._sleep(seconds)

    def _request(self, method: str, url: str, body: object) -> _Response:
        if method != "GET":
            if self._has_written:
                self._sleep(_BETWEEN_WRITES)
            self._has_written = True
        for attempt in range(ATTEMPTS):
            response = self._send(method, url, body)
            if 200 <= response.status < 300:
                return response
            fault = f"GitHub answered {response.status}" if response.status else "GitHub did not answer"
            if response.status in _REDIRECTS:
                url = urljoin(url, response.headers.get("location", ""))
                continue
            pause = _pause(method, response, attempt, fault)
            if attempt < ATTEMPTS - 1:
                self.wait(pause, fault)
        raise ApiError(f"{fault} {ATTEMPTS} times")

    def _send(self, method: str, url: str, body: object) -> _Response:
        if urlsplit(url)[:2] != urlsplit(self.url)[:2]:
            raise ApiError("GitHub pointed to another host, which is not given the token")
        headers = {
            "Accept": "application/vnd.github+json",
            "Authorization": f"Bearer {self._token}",
            "Content-Type": "application/json",
            "User-Agent": f"connguard/{__version__}",
        }
        request = Request(url, None if body is None else json.dumps(body).encode(), headers, method=method)
        try:
            try:
                answer = build_opener(_NoRedirects).open(request, timeout=_TIMEOUT)
            except HTTPError as error:
                answer = error
            with answer:
                return _Response(answer.status, answer.headers, answer.read())
        except (OSError, HTTPException):
            return _Response(0, Message(), b"")
        except ValueError:  # its text would quote the header
            raise ApiError("the token or the API's address is not valid") from None


def _pause(method: str, response: _Response, attempt: int, fault: str) -> float:
    """Seconds until it is worth trying again. Raises if it never is."""
    status, headers, body = response
    if status in (403, 429):
        if (after := headers.get("retry-after", "")).isdecimal():
            return int(after)
        if headers.get("x-ratelimit-remaining") == "0" and (reset := headers.get("x-ratelimit-reset", "")).isdecimal():
            return max(1, int(reset) - time.time())
        if status == 429 or b"rate limit" in body.lower():
            return 60 << attempt
    if status in (401, 403, 404):
        raise ForbiddenError(fault)
    if 0 < status < 500:
        raise ApiError(fault)
    if method == "POST":
        raise UncertainError(fault)
    return 1 << attempt


def _decode(response: _Response) -> Any:
    try:
        return json.loads(response.body or b"null")
    except ValueError:
        raise ApiError("GitHub did not answer with JSON") from None
