"""Instant queries over Prometheus's HTTP API."""

import json
import math
import time
from base64 import b64encode
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import unquote, urlencode, urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from connguard.live.snapshot import SourceError
from connguard.live.sources import Prometheus
from connguard.model import limits

Labels = frozenset[tuple[str, str]]

_ATTEMPTS = 3
_BUSY = (429, 503)
_NOT_PROMETHEUS = "the answer is not that of Prometheus's query API. Check the URL"
_CAUSES = {
    **dict.fromkeys((401, 403), "access is denied. Put a token that may query in PROMETHEUS_TOKEN"),
    **dict.fromkeys(_BUSY, "it kept throttling the requests, or is too busy. Run again later"),
    **dict.fromkeys((301, 302, 303, 307, 308), "it redirects elsewhere. Give the URL that answers queries"),
    400: "it rejected the query. Check the labels given to --series",
    404: _NOT_PROMETHEUS,
    422: "the query was too large for it. Narrow it with --series",
}


class _NoRedirects(HTTPRedirectHandler):
    """The token is for the named host alone."""

    def redirect_request(self, *arguments: Any) -> None:
        return None


def query(server: Prometheus, expression: str, at: float, timeout: int) -> dict[Labels, float]:
    """Raises SourceError."""
    request = _request(server, {"query": expression, "time": f"{at:.3f}", "timeout": str(timeout)})
    try:
        answer = json.loads(_send(request, timeout))
        if answer.get("isPartial") or answer.get("warnings"):
            raise SourceError("it warns that its answer is partial. Run again when all its stores are up")
        values = {frozenset(each["metric"].items()): float(each["value"][1]) for each in answer["data"]["result"]}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise SourceError(_NOT_PROMETHEUS) from None
    return {labels: value for labels, value in values.items() if math.isfinite(value)}


def _request(server: Prometheus, parameters: dict[str, str]) -> Request:
    parts = urlsplit(server.url)
    login, _, host = parts.netloc.rpartition("@")
    request = Request(f"{parts.scheme}://{host}{parts.path.rstrip('/')}/api/v1/query?{urlencode(parameters)}")
    if server.token:
        request.add_header("Authorization", f"Bearer {server.token}")
    elif login:
        request.add_header("Authorization", f"Basic {b64encode(unquote(login).encode()).decode()}")
    return request


def _send(request: Request, timeout: int, attempt: int = 1) -> bytes:
    try:
        with build_opener(_NoRedirects).open(request, timeout=timeout) as response:
            return bytes(response.read(limits.FILE_BYTES))
    except HTTPError as error:
        if error.code not in _BUSY or attempt == _ATTEMPTS:
            raise SourceError(_CAUSES.get(error.code, f"it answered with status {error.code}")) from None
        asked = error.headers.get("Retry-After", "")
        time.sleep(min(int(asked) if asked.isdecimal() else attempt, timeout))
    except (OSError, HTTPException) as error:
        if isinstance(getattr(error, "reason", error), TimeoutError):
            raise SourceError(f"the request timed out after {timeout} s. Raise --timeout") from None
        raise SourceError("it is unreachable. Check the URL, its certificate and the network") from None
    return _send(request, timeout, attempt + 1)
