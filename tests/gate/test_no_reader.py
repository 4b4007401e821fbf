"""The line that closes a file with no reader counts what it runs, and keeps the gate on it."""

import pytest
from support import commit, ends, named, report, write
from support.shop import CONFIG, change, compared, shop

BICEP = """\
resource app 'Microsoft.App/containerApps@2024-03-01' = {
  env: [{ name: 'DATABASE_URL', secretRef: 'db' }]
  scale: { minReplicas: 1, maxReplicas: %d }
}
"""


def test_the_offered_entry_closes_the_gap_and_follows_the_file(tmp_path):
    write(tmp_path, {**shop(4), "infra/main.bicep": BICEP % 3})
    (offered,) = [each["closed_by"] for each in report(tmp_path)["findings"] if each["rule"] == "no-reader"]
    commit(tmp_path, {"connguard.yaml": CONFIG + offered.replace("pool: N", "pool: 5")})
    closed = report(tmp_path)
    assert (closed["status"], ends(named(closed, "workload", "infra/main.bicep")["instances"])) == ("ok", (3, 3))
    assert any("stands for it" in each["message"] for each in closed["findings"])
    write(tmp_path, {"infra/main.bicep": BICEP % 30})
    assert compared(tmp_path)[0] == 1


FOLDER = "workloads:\n  infra: {instances: %d, pool: 2}\n"


@pytest.mark.parametrize(
    ("before", "after", "entries", "code"),
    [
        ("a", "ab", ("", ""), 3),
        ("ab", "abc", ("", ""), 3),
        ("ab", "ac", ("", ""), 0),
        ("ab", "a", ("", ""), 0),
        ("ab", "abc", (FOLDER % 2, FOLDER % 2), 3),
        ("ab", "abc", (FOLDER % 2, FOLDER % 3), 0),
        ("ab", "abc", (FOLDER % 2, FOLDER % 2 + "  infra/c.bicep: {instances: 1, pool: 2}\n"), 0),
    ],
)
def test_a_further_file_with_no_size_is_not_covered_by_the_others(tmp_path, before, after, entries, code):
    unsized = BICEP.replace("  scale: { minReplicas: 1, maxReplicas: %d }\n", "")
    sides = (
        {**shop(4, config=CONFIG + entry), **{f"infra/{name}.bicep": unsized for name in names}}
        for names, entry in zip((before, after), entries, strict=True)
    )
    assert compared(change(tmp_path, *sides))[0] == code
