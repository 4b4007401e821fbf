"""The first screen: at most 40 lines, with production's worst database in full."""

import pytest
from support import report, run, write
from support.layouts import CONFIG, deployment


def crowd(environments, databases, clients):
    """Each database has that many clients. Every third pool is unknown, and so is the last ceiling."""
    secret = "valueFrom: {secretKeyRef: {name: db, key: url}}"
    files = {}
    for environment in environments:
        for number in range(databases * clients):
            name = f"a-service-with-quite-a-long-name-{number}"
            text = deployment(name, 30 + number).replace(secret, f'value: "postgres://db{number % databases}/app"')
            text = text if number % 3 else text.partition("            - name: DB_POOL")[0]
            files[f"deployments/kubernetes/clusters/{environment}/applications/{name}/manifests/deployment.yaml"] = text
    known = "".join(f"  db{number}: {{max_connections: 100, match: [db{number}]}}\n" for number in range(databases - 1))
    return files | ({"connguard.yaml": f"databases:\n{known}"} if known else {})


@pytest.mark.parametrize("columns", [80, 60, 40])
@pytest.mark.parametrize(("databases", "clients"), [(1, 12), (9, 4)])
def test_one_screen_whatever_the_size(tmp_path, monkeypatch, columns, databases, clients):
    monkeypatch.setenv("COLUMNS", str(columns))
    files = crowd(("prod", "staging", "uat", "qa", "dev", "demo"), databases, clients)
    lines = run(write(tmp_path, files), "scan").stdout.splitlines()
    assert lines[0].startswith("prod") and len(lines) <= 40
    assert [line for line in lines if len(line) > columns and not line.strip().endswith(":")] == []


def test_production_comes_in_full_and_the_rest_get_a_line(tmp_path):
    counts = {"prod": 40, "staging": 80, "dev": 1}
    files = {f"{name}/api.yaml": deployment(replicas=count) for name, count in counts.items()}
    text = run(write(tmp_path, files | {"connguard.yaml": CONFIG}), "scan").stdout
    assert (text.startswith("prod · main   OVER at rest"), text.count("  workload  ")) == (True, 1)
    assert "\nstaging   OVER at rest   peak 400, budget 149\ndev   OK   peak 5, budget 149\n" in text
    assert run(tmp_path, "scan", "--verbose").stdout.count("  workload  ") == len(counts)
    assert len(report(tmp_path)["environments"]) == len(counts)


def test_when_production_fits_another_overrun_comes_in_full(tmp_path):
    files = {"prod/api.yaml": deployment(replicas=1), "staging/api.yaml": deployment(replicas=80)}
    lines = run(write(tmp_path, files | {"connguard.yaml": CONFIG}), "scan").stdout.splitlines()
    assert lines[:3] == ["prod   OK   peak 5, budget 149", "", "staging · main   OVER at rest   peak 400, budget 149"]
