import json

import pytest
from support import run, write
from support.databases import client, manifests, resource

TARGET = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "api"}
SCALER = {"scaleTargetRef": TARGET, "minReplicas": 2, "maxReplicas": 10}
FILES = {
    "api.yaml": manifests(
        client("api", "postgres://app@db/app", 20), resource("autoscaling/v2", "HorizontalPodAutoscaler", "api", SCALER)
    )
}


def size(root, *arguments, ceiling="100"):
    return run(write(root, FILES), "size", *arguments, "--max-connections", ceiling)


def test_the_fewest_instances_decide_the_pool(tmp_path):
    """Two connections are busy on average. By Erlang's formula, 4 wait 0.087 of the hold, and 3 wait 0.444."""
    done = size(tmp_path, "api", "--rate", "40/s", "--hold", "100ms", "--format", "json")
    (api,) = json.loads(done.output)["workloads"]
    assert [(each["instances"], each["pool"]) for each in api["scales"]] == [(2, 4), (10, 2)]
    assert api["scales"][0]["wait"] == pytest.approx(0.1 * 2 / 23)
    assert (api["pool"], api["status"], done.exit_code) == (4, "ok", 0)


def test_a_pool_that_does_not_fit_says_so(tmp_path):
    done = size(tmp_path, "api", "--rate", "2400/min", "--hold", "0.1s", "--wait", "1ms", ceiling="50")
    assert done.exit_code == 1
    assert "A pool of 6 does not fit database: peak 60, budget 33." in done.output


def test_an_even_hold_halves_the_wait(tmp_path):
    done = size(tmp_path, "api", "--rate", "40/s", "--hold", "100ms", "--spread", "0ms", "--format", "json")
    assert json.loads(done.output)["workloads"][0]["scales"][0]["wait"] == pytest.approx(0.1 / 23)


@pytest.mark.parametrize(
    ("name", "rate", "hold", "cause"),
    [
        ("api", "40", "8ms", "--rate takes"),
        ("api", "40/s", "0ms", "--hold takes"),
        ("api", "999999999/s", "1min", "Check --rate and --hold"),
        ("apx", "40/s", "8ms", "No client of a database is called apx"),
    ],
)
def test_a_wrong_call(tmp_path, name, rate, hold, cause):
    done = size(tmp_path, name, "--rate", rate, "--hold", hold)
    assert done.exit_code == 2 and cause in done.output
