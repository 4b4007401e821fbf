import time

import pytest
from support.github import THREAD, TOKEN, Fault, serving

from connguard.github.api import Api, ApiError, ForbiddenError
from connguard.github.comment import Comment


@pytest.fixture
def waits():
    return []


@pytest.fixture
def comment(github, waits, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return Comment(Api(github.api_url, TOKEN, waits.append), "acme/shop", 7, "job")


@pytest.mark.parametrize(
    ("faults", "expected"),
    [
        ([Fault("GET", 429, (("Retry-After", "7"),))], [7]),
        ([Fault("GET", 403, message="You have exceeded a secondary rate limit")] * 2, [60, 120]),
        ([Fault("GET", 429)], [60]),
        ([Fault("GET", 500), Fault("GET", 502), Fault("GET", 503)], [1, 2, 4]),
        ([Fault("GET", 301, (("Location", THREAD),))], []),
        ([Fault("POST", 307, (("Location", THREAD),))], []),
    ],
)
def test_waits_as_told(github, comment, waits, faults, expected):
    github.faults = list(faults)
    comment.publish("text", create=True)
    assert (waits, len(github.comments)) == (expected, 1)


def test_waits_for_a_near_reset_but_not_a_far_one(github, comment, waits):
    def exhausted(seconds):
        reset = str(int(time.time()) + seconds)
        return [Fault("GET", 403, (("X-RateLimit-Remaining", "0"), ("X-RateLimit-Reset", reset)))]

    github.faults = exhausted(200)
    comment.publish("text", create=True)
    github.faults = exhausted(3000)
    with pytest.raises(ApiError, match="too long"):
        comment.publish("text", create=True)
    assert waits == [pytest.approx(200, abs=50)]


@pytest.mark.parametrize(
    ("fault", "error", "requests"),
    [
        (Fault("GET", 500), ApiError, 4),
        (Fault("POST", 500), ApiError, 4),
        (Fault("POST", 403), ForbiddenError, 1),
        (Fault("POST", 422), ApiError, 1),
    ],
)
def test_gives_up(github, comment, fault, error, requests):
    github.faults = [fault] * 9
    with pytest.raises(error):
        comment.publish("text", create=True)
    assert github.count(fault.method) == requests


def test_writes_are_a_second_apart(comment, waits):
    comment.publish("one", create=True)
    comment.publish("two", create=True)
    assert waits == [1]


def test_token_follows_neither_a_redirect_nor_a_link_to_another_server(github, comment):
    with serving() as other:
        github.faults = [Fault("GET", 302, (("Location", other.url + THREAD),))]
        with pytest.raises(ApiError, match="another host"):
            comment.publish("text", create=True)
        github.url = other.url
        for _ in range(101):
            github.add("words")
        with pytest.raises(ApiError, match="another host"):
            comment.publish("text", create=True)
        assert other.requests == []


@pytest.mark.parametrize("login", ["release-account", "budget-app[bot]"])
def test_other_tokens_know_their_own_comment(github, comment, login):
    github.login = login
    comment.publish("one", create=True)
    github.comments[0]["user"]["login"] = "copycat"
    comment.publish("two", create=True)
    comment.publish("three", create=True)
    assert [each["body"].split("\n")[1] for each in github.comments] == ["one", "three"]


def test_malformed_token_is_not_quoted(github):
    with pytest.raises(ApiError) as raised:
        Api(github.api_url, "first\nsecond").call("GET", "user")
    assert "first" not in str(raised.value)
