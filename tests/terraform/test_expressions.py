import pytest

from connguard.model.values import Unknown, plain

KNOWN = {
    "1 + 2 * 3 - -1": 8,
    "(1\n  - 2 # less\n\n  + 4)": 3,
    "7 / 2": 3.5,
    "-7 % 3": -1,
    "ceil(0.1 * 30)": 3,
    '"2" * 3': 6,
    "!true || 1 < 2 && 2 >= 2": True,
    '1 == "1"': False,
    "[1, {a = 2}] == [1, {a = 2}]": True,
    "/* why */ true ? 1 : 2": 1,
    "false ? [][0] : 2": 2,
    "false && var.u": False,
    "var.u || true": True,
    '"x-${var.u}" == "y"': False,
    "[var.u] != null": True,
    "var.u ? 3 : 3": 3,
    r'"a\tb\u00e9\"\\n"': 'a\tbé"\\n',
    '"$${a} %%{b} $5 100%"': "${a} %{b} $5 100%",
    '"${\n  1 + 1\n}x"': "2x",
    '"a ${~ "b" ~} c"': "abc",
    '"%{if 1 > 2}a%{else}b%{endif}%{if false}c%{endif}"': "b",
    '"%{for i, x in ["a", "b"]}${i}${x} %{endfor}"': "0a 1b ",
    "<<-END\n    a\n\n      ${1}\n    END": "a\n\n  1\n",
    '<<END\n%{for x in [1, 2] ~}\n"${x}" }\n%{endfor ~}\nEND': '"1" }\n"2" }\n',
    '{a = 1, "b-c": 2, ("d") = 3, "${"e"}" = 4, in = 5}': {"a": 1, "b-c": 2, "d": 3, "e": 4, "in": 5},
    "[for k, x in {b = 1, a = 2} : k if x > 0]": ["a", "b"],
    '{for x in ["a", "b", "a"] : x => 1...}': {"a": [1, 1], "b": [1]},
    '{for x in ["a"] : x\n  => 1}': {"a": 1},
    "[{a = [1]}, {a = [2]}][*].a[0]": [1, 2],
    "[{a = [1]}, {a = [2]}].*.a[0]": [1],
    "{a = 1}[*].a": [1],
    "null[*]": [],
    "[5, 6].1": 6,
    "max([1, 9, 3]...)": 9,
    'try({}.a, [][0], tonumber("x"), 4)': 4,
    "try({a = {}.b}, 4)": 4,
    'can(regex("^a", "b"))': False,
    "length([var.u, var.v])": 2,
    "{a = var.u, b = 2}.b": 2,
    "{a = {}.missing, b = 2}.b": 2,
    "merge(var.u, {a = 1}).a": 1,
    "merge({a = 1, b = 1}, null, {b = 2})": {"a": 1, "b": 2},
    "merge([{a = 1}, {b = 2}]...)": {"a": 1, "b": 2},
    'lookup({a = 1}, "b", 2)': 2,
    'lookup({a = null}, "a", 2)': None,
    'coalesce(null, "", "x", var.u)': "x",
    "coalescelist([], [1])": [1],
    'compact(["a", "", null])': ["a"],
    "concat([1], [2], [])": [1, 2],
    "flatten([[1, [2]], [], 3])": [1, 2, 3],
    "distinct([2, 1, 2])": [2, 1],
    'toset(["b", "a", "b"])': ["a", "b"],
    "element([1, 2], 3)": 2,
    "one([])": None,
    "slice(reverse(range(5)), 1, 3)": [3, 2],
    "range(4, 1)": [4, 3, 2],
    "chunklist([1, 2, 3], 2)": [[1, 2], [3]],
    'zipmap(keys({a = 1}), values({b = "x"}))': {"a": "x"},
    'transpose({a = ["x"], b = ["x"]})': {"x": ["a", "b"]},
    'matchkeys([1, 2], ["a", "b"], ["b"])': [2],
    'setproduct(["a"], [1, 2])': [["a", 1], ["a", 2]],
    "setsubtract(setunion([1], [2, 3]), setintersection([2, 9], [2]))": [1, 3],
    '[contains([1, var.u], 1), index(["a", "b"], "b"), anytrue([var.u, true]), alltrue([])]': [True, 1, True, True],
    'sort(["b", "10", "9"])': ["10", "9", "b"],
    '[sum([1, 2]), abs(-1), floor(2.9), pow(2, 3), log(8, 2), parseint("ff", 16)]': [3, 1, 2, 8, 3, 255],
    '[cidrsubnet("10.0.0.0/16", 8, 2), cidrhost("10.0.0.0/24", 5)]': ["10.0.2.0/24", "10.0.0.5"],
    'format("%s-%03d %.1f%% %q %v %[1]s", "a", 7, 2, "q", [1])': 'a-007 2.0% "q" [1] a',
    'formatlist("%s%s", ["a", "b"], "!")': ["a!", "b!"],
    'join("-", split(",", "a,b"))': "a-b",
    'replace("a1b22", "/([0-9]+)/", "<$1>")': "a<1>b<22>",
    'replace("a/b", "/", "-")': "a-b",
    'regex("(?P<n>[a-z]+)", "1ab")': {"n": "ab"},
    'regexall("[[:digit:]]", "a1b2")': ["1", "2"],
    f'length(regexall("^(a+)+$", "{"a" * 60}!"))': 0,
    '[title("a b"), upper("a"), substr("hello", -3, 2), trim("?a?", "?")]': ["A B", "A", "ll", "a"],
    '[trimspace(" a\\n"), chomp(" a\\n"), trimprefix("ab", "a"), indent(1, "a\\nb")]': ["a", " a", "b", "a\n b"],
    '[basename("a/b/"), dirname("a/b"), tostring(1), tonumber("2"), tobool("true")]': ["b", "a", "1", 2, True],
    'jsonencode({b = [1, null], a = "<"})': '{"a":"\\u003c","b":[1,null]}',
    'yamlencode({a = [{b = 1, c = 2}], d = {e = "x"}})': '"a":\n- "b": 1\n  "c": 2\n"d":\n  "e": "x"\n',
    'yamldecode("a: [1, b]")': {"a": [1, "b"]},
    'try(jsondecode("a: 1"), "no")': "no",
    'csvdecode("a,b\\n1,2")': [{"a": "1", "b": "2"}],
    '[base64encode("hi"), base64decode("aGk="), urlencode("a b/")]': ["aGk=", "hi", "a+b%2F"],
    'md5("")': "d41d8cd98f00b204e9800998ecf8427e",
    'templatestring("$${a}!", {a = 1})': "1!",
}

RANGES = {
    "var.u ? 10 : 2": (2, 10),
    "(var.u ? 10 : 2) * 3 + 1": (7, 31),
    "{a = {n = 1}, b = {n = 7}}[var.u].n": (1, 7),
    "lookup({a = 300, b = 5}, terraform.workspace, 1)": (1, 300),
    "try({a = 3}[var.u], 90)": (3, 90),
    "max(var.u ? 1 : 8, 4)": (4, 8),
    'lookup(merge({}, var.u ? {n = 2} : {}), "n", 50)': (2, 50),
    "merge({n = 1}, var.u ? {n = 2} : {}).n": (1, 2),
    "coalesce(var.u ? null : 3, 20)": (3, 20),
    "try({n = 5, other = var.u.a}, {n = 50}).n": (5, 50),
}

OPEN = [
    "try(var.u, 5)",
    "try(var.u.a, 5)",
    'lookup(var.u, "a", 5)',
    "coalesce(var.u, 5)",
    "merge({n = 1}, var.u).n",
    "concat(var.u, [1])[0]",
    "min(var.u, 5)",
    "length(concat(var.u, [1]))",
    "length([for x in [1, 2] : x if var.u])",
    "length(compact([var.u]))",
    "try(no_such_function(1), 5)",
    "try(provider::aws::arn_parse(1).n, 5)",
    'try(tonumber(file("absent")), 5)',
    "try(length(range(1000000000)), 5)",
    "1 / 0",
    "pow(10, 400)",
    "local.undeclared",
    'max("a")',
    "lookup()",
]


@pytest.mark.parametrize("expression", KNOWN)
def test_known(evaluate, expression):
    assert repr(plain(evaluate(expression))) == repr(KNOWN[expression])


@pytest.mark.parametrize("expression", RANGES)
def test_an_unknown_selector_gives_every_possible_value(evaluate, expression):
    assert evaluate(expression).count("n").ends == RANGES[expression]


@pytest.mark.parametrize("expression", OPEN)
def test_no_number_stands_in_for_an_unknown(evaluate, expression):
    value = evaluate(expression)
    assert isinstance(value, Unknown)
    assert value.count("n").is_open


@pytest.mark.parametrize(
    "expression",
    [
        "local.n",
        '"${local.n}"',
        "tostring(local.n)",
        "max(1, local.n)",
        "try({}.a, local.n)",
        "coalesce(null, local.n)",
        "true ? local.n : 0",
        'lookup(merge({a = 1}, {a = local.n}), "a", 0)',
        "[for x in flatten([[local.n]]) : x][0]",
        "jsondecode(jsonencode({a = local.n})).a",
        "yamldecode(yamlencode({a = local.n})).a",
        'format("%d", local.n)',
    ],
)
def test_a_value_that_is_passed_on_cites_its_literal(evaluate, expression):
    value = evaluate(expression, "locals { n = 40 }")
    assert (value.integer(), value.source[:3]) == (40, ("main.tf", 6, 14))


def test_a_computed_value_cites_its_expression(evaluate):
    assert evaluate("local.n * 2", "locals { n = 40 }").source[:3] == ("main.tf", 2, 11)


def test_unknowns_are_spelled_alike_only_when_they_are_the_same(evaluate):
    names = 'lower(var.u), lower(var.v), upper(var.u), var.u ? "a" : "b", var.u ? "a" : "c", var.u + 1, var.u + 2'
    spellings = plain(evaluate(f"[{names}, {names}]"))
    assert len(set(spellings)) == 7
    assert spellings[:7] == spellings[7:]


def test_an_unknown_names_its_cause_and_no_value(evaluate):
    value = evaluate('base64encode("postgres://app:hunter2@${lower(var.u)}")')
    assert value.first_unknown().reason == "var.u has no value"
    assert "hunter2" not in value.spelling()


def test_string_functions_keep_the_known_parts(evaluate):
    assert evaluate('upper(format("a-%s", var.u))').spelling() == "A-${upper(var.u)}"


def test_collections_keep_what_is_known(evaluate):
    listed, merged = evaluate("[concat([1], var.u, [2]), merge(var.u, {a = 1})]").elements()
    assert (plain(listed), listed.rest().reason) == ([1, 2], "var.u has no value")
    assert (plain(merged), merged.rest().reason) == ({"a": 1}, "var.u has no value")


def test_file_functions(evaluate):
    files = {"conf/a.yaml": "pool:\n  max: 7\n", "conf/deep/b.yml": "", "conf/c.txt": ""}
    expression = """[
      yamldecode(file("${path.module}/conf/a.yaml")).pool.max, fileset("conf", "**/*.{yaml,yml}"),
      fileset(path.root, "conf/deep/**"), fileexists(abspath("conf/c.txt")), fileexists("conf/d.txt")]"""
    value = evaluate(expression, files=files)
    assert plain(value) == [7, ["a.yaml", "deep/b.yml"], ["conf/deep/b.yml"], True, False]
    assert value.get(0).source[:3] == ("conf/a.yaml", 2, 8)


def test_files_outside_the_repository_are_not_read(evaluate, tmp_path):
    outside = tmp_path / "outside.txt"
    outside.write_text("31337")
    (tmp_path / "repository").mkdir()
    (tmp_path / "repository" / "link").symlink_to(outside)
    value = evaluate(f'[file("../outside.txt"), file("{outside}"), file("link"), templatefile("link", {{}})]')
    assert all("outside the repository" in item.reason for item in value.elements())
