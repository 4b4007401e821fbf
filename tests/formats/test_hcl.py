"""The HCL grammar, by what it makes of text, and against python-hcl2's."""

import hcl2
import pytest
from support import FIXTURES

from connguard import catalog
from connguard.formats.hcl.parser import parse_expression, parse_file
from connguard.model.errors import UnreadableError


def shown(node):
    """With every grouping spelled out."""
    kind, _, *parts = node
    if kind == "operator":
        return f"({parts[0]} {' '.join(map(shown, parts[1]))})"
    if kind in ("literal", "name"):
        return repr(parts[0]) if kind == "literal" else parts[0]
    if kind == "object":
        return "{" + " ".join(f"{shown(key)}={shown(value)}" for key, value in parts[0]) + "}"
    if kind == "splat":
        return f"(splat {shown(parts[0])} {' '.join(map(shown, parts[1]))})"
    return f"({kind} {' '.join(shown(part) for part in parts if isinstance(part, tuple) and part[1:])})"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a - b.c * 2 - 1", "(- (- a (* (index b 'c') 2)) 1)"),
        ("!a.b || c == -1 && d", "(|| (! (index a 'b')) (&& (== c -1) d))"),
        ("a ? b : c ? d : e", "(conditional a b (conditional c d e))"),
        ("a.0.1 + 1e3 + 0.5", "(+ (+ (index (index a 0) 1) 1000.0) 0.5)"),
        ("a.*.b[0]", "(index (splat a 'b') 0)"),
        ("a[*].b[0]", "(splat a 'b' 0)"),
        (
            "{a = b\n(c) = 1, for: 2\n\n'd' : x ? y : z}".replace("'", '"'),
            "{'a'=b c=1 'for'=2 'd'=(conditional x y z)}",
        ),
        ("{ # all\n for k, v in m :\n k => v...\n if (v) }", "(for m k v v)"),
        ("(a\n/* then */ . b # and\n + 1)", "(+ (index a 'b') 1)"),
    ],
)
def test_grouping(text, expected):
    assert shown(parse_expression(text, ("main.tf", 1, 1))) == expected


@pytest.mark.parametrize(
    "text",
    ["a =", "a = [1 2]", "a = [1,,2]", "a = f(1", "a.b = 1", "a = [for x of y : x]", "a = <<", "a = 1\na = 2", "a = @"],
)
def test_what_is_refused_is_placed(text):
    with pytest.raises(UnreadableError) as refusal:
        parse_file(f"\n{text}", "main.tf")
    assert refusal.value.source.line == 2 + text.count("\n")


@pytest.mark.parametrize("opening", ["[", '"${', "(", "-"])
def test_deep_nesting_ends_quickly(opening):
    with pytest.raises(UnreadableError):
        parse_file(f"a = {opening * 100_000}", "main.tf")


def names_in(block):
    return sorted([*block.attributes, *(inner.type for inner in block.blocks)]), list(map(names_in, block.blocks))


def names_by_hcl2(body):
    entries = [entry for entry in body.children if entry.data in ("attribute", "block")]
    inner = [names_by_hcl2(entry.children[-2]) for entry in entries if entry.data == "block"]
    return sorted(str(entry.children[0].children[0]) for entry in entries), inner


def test_fixtures_and_stand_ins_have_the_structure_that_another_parser_finds():
    compared = 0
    for path in sorted((*FIXTURES.rglob("*.tf"), *catalog.FOLDER.rglob("*.tf"))):
        try:
            ours = parse_file(text := path.read_text("utf-8-sig"), path.name)
        except UnreadableError:
            continue
        assert names_in(ours) == names_by_hcl2(hcl2.parses_to_tree(text).children[0]), path
        compared += 1
    assert compared > 20
