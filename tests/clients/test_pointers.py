import pytest


def pointing(pointer):
    return f"workloads: {{shop: {{pool: {pointer}}}}}"


@pytest.mark.parametrize(
    ("file", "text", "how"),
    [
        ("a.yaml", "other: 1\n---\nstore.pool:\n  max: 14\n", "key: store.pool.max"),
        ("a.json", '{"stores": [{\n"max": "14"}]}', "key: stores.0.max"),
        ("a.toml", "[cache]\nmax = 2\n[store]\nmax = 14 # tuned\n", "key: store.max"),
        ("a.properties", "! note\nstore.max: 14\n", "key: store.max"),
        (".env.prod", 'A=1\r\nexport SLOTS="14"\r\n', "key: SLOTS"),
        ("a.ml", "(* é *)\nlet slots = 14\n", r"pattern: '^let slots = (\d+)'"),
    ],
)
def test_a_pointer_cites_the_line(scan, file, text, how):
    found = scan(files={file: text.encode()}, config=pointing(f"{{file: {file}, {how}}}"))
    assert found.pool == (14, 14)
    assert found.pool_line[0] == file
    assert "14" in found.pool_line[1]


def test_a_variable_times_a_factor(scan):
    assert scan({"LANES": "6"}, config=pointing("{env: LANES, times: 3}")).pool == (18, 18)


def test_matches_that_differ_give_a_range(scan):
    found = scan(files={"a.ml": "slots = 4\nslots = 9"}, config=pointing(r"{file: a.ml, pattern: 'slots = (\d+)'}"))
    assert found.pool == (4, 9)


@pytest.mark.parametrize(
    "pointer",
    [
        "{env: GONE}",
        "{env: DATABASE_URL}",
        "{file: gone.yaml, key: a}",
        "{file: a.yaml, key: store}",
        "{file: a.yaml, key: store.gone}",
        r"{file: a.yaml, pattern: '(a+)+(\d)$'}",
    ],
)
def test_a_pointer_that_no_longer_matches_is_a_gap(scan, pointer):
    found = scan({"DB_POOL": "2"}, {"a.yaml": f"store: {{name: {'a' * 5000}}}"}, config=pointing(pointer))
    assert found.report["status"] == "incomplete"
    assert any(finding["file"] == "connguard.yaml" for finding in found.report["findings"])
