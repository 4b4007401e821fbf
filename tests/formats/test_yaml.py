import pytest

from connguard.formats.yaml import Broken, documents
from connguard.model.values import plain


def read(text):
    return [each.error.cause if isinstance(each, Broken) else plain(each) for each in documents(text, "f.yaml")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "a: [1, '2', 2.5, 1.10, 007, true, ~, http://h:1]",
            {"a": [1, "2", 2.5, "1.10", "007", True, None, "http://h:1"]},
        ),
        ("a: &x {b: 1, c: 1}\nd: {c: 2, <<: *x}", {"a": {"b": 1, "c": 1}, "d": {"b": 1, "c": 2}}),
        ("a: !Ref b", {"a": {"!Ref": "b"}}),
        ('{\n\t"a":\t1\n}', {"a": 1}),
        ("a: 1\na: 2", {"a": 2}),
    ],
)
def test_values(text, expected):
    assert read(text) == [expected]


def test_lines_count_on_past_a_broken_document():
    first, broken, last = documents("a: 1\n---\nb: [\n---\n\nc: 3\n", "f.yaml")
    assert (first.get("a").source.line, broken.error.source.line, last.get("c").source.line) == (1, 4, 6)


def test_limits_are_named():
    bomb = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12))
    chain = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 200))
    assert read(bomb) == ["its aliases expand past the limit of 1,000,000 nodes"]
    assert read("[" * 500 + "]" * 500) == read(chain) == ["it nests past the limit of 100 levels"]
