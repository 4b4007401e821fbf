import re
import shutil
from pathlib import Path

import pytest
from support import match_snapshot, report, run, write
from support.manifests import deployment, stream

PROJECT = Path(__file__).parents[2]
WORKERS = [deployment(f"worker-{number}", 2, {"DB_POOL": None}) for number in range(5)]


@pytest.fixture
def gappy(tmp_path):
    return write(tmp_path, {"all.yaml": stream(deployment("api", 4, {"DB_POOL": 7}), *WORKERS)})


def test_unasked_gaps_stay_comments_that_work_once_filled_in(gappy):
    assert run(gappy, "init").exit_code == 0
    text = (gappy / "connguard.yaml").read_text()
    assert text.startswith("# yaml-language-server: $schema=")
    assert all(line.startswith("#") for line in text.splitlines() if line)
    assert report(gappy)["status"] == "incomplete"
    body = re.sub(r"(?m)^# ", "", text.partition("\n\n")[2]).replace("connections: N", "connections: 200")
    write(gappy, {"connguard.yaml": re.sub(r"\bN\b", "2", body)})
    assert report(gappy)["status"] == "ok"


def test_answers_lead_to_a_verdict(gappy):
    done = run(gappy, "init", "--ask", input="lots\n200\n3\n\n")
    assert "SHOW max_connections;" in done.output
    assert "has to be a whole number" in done.output
    assert (gappy / "connguard.yaml").read_text().partition("\n\n")[2] == (
        'databases:\n  app-db: {max_connections: 200, match: ["secret:app-db"]}\n\n'
        'workloads:\n  "worker-*": {pool: 3, processes: 1}\n'
    )
    assert report(gappy)["status"] == "ok"


def test_nothing_is_overwritten(gappy):
    write(gappy, {"connguard.yaml": "nodes: 3\n", ".pre-commit-config.yaml": "repos: []\n"})
    assert run(gappy, "init").exit_code == 2
    done = run(gappy, "init", "--workflow", "--hook")
    assert "id: connguard" in done.output
    assert (gappy / ".pre-commit-config.yaml").read_text() == "repos: []\n"
    assert (gappy / "connguard.yaml").read_text() == "nodes: 3\n"
    assert "pull-requests: write" in (gappy / ".github/workflows/connguard.yml").read_text()


@pytest.mark.parametrize("name", ["api", "orders", "storefront"])
def test_explain(tmp_path, name):
    root = shutil.copytree(PROJECT / "examples/shop", tmp_path / "shop")
    match_snapshot(Path(__file__).with_name(f"explain-{name}.txt"), run(root, "explain", name).output)


def test_explain_a_rule_or_a_misspelt_name(gappy):
    assert run(gappy, "explain", "unknown-pool").output.startswith("# unknown-pool\n")
    assert "Did you mean api" in run(gappy, "explain", "apo").stderr
