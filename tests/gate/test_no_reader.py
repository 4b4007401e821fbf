"""The line that closes a file with no reader counts what it runs, and keeps the gate on it."""

from support import commit, ends, named, report, write
from support.shop import CONFIG, compared, shop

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
