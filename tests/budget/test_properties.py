"""Laws that hold for any fleet."""

import json
import random

import pytest
from support import report, write
from support.manifests import autoscaler, deployment, stream

STRATEGIES = [{}, {"type": "Recreate"}, {"rollingUpdate": {"maxSurge": 2}}, {"rollingUpdate": {"maxSurge": "60%"}}]
SIZES = ("replicas", "most", "pool", "processes")


def generate(rng):
    services = [
        {key: rng.randint(1, 12) for key in SIZES}
        | {"strategy": rng.choice(STRATEGIES), "host": rng.choice(["db.internal", "pgb.internal"])}
        for _ in range(rng.randint(1, 5))
    ]
    config = {
        "databases": {"main": {"max_connections": rng.choice([50, 400, 2000])}},
        "poolers": {"pgb": {"database": "main", "match": "pgb.internal", "server_connections": rng.randint(5, 300)}},
        "rollouts": rng.choice(["all", 0, 1, "50%"]),
    }
    return services, config


def judge(root, services, config, order=None):
    objects = []
    for number, service in enumerate(services):
        env = {"DATABASE_URL": f"postgres://{service['host']}/app", "DB_POOL": service["pool"]}
        name = f"service-{number}"
        env["WEB_CONCURRENCY"] = service["processes"]
        objects += (
            deployment(name, service["replicas"], env, strategy=service["strategy"]),
            autoscaler(name, service["most"]),
        )
    if order:
        order.shuffle(objects)
    files = {f"{position}.yaml": stream(each) for position, each in enumerate(objects)}
    scanned = report(write(root, files | {"connguard.yaml": json.dumps(config)}))
    (database,) = scanned["environments"][0]["databases"]
    return scanned["status"], database["steady"]["low"], database["peak"]["low"], database["peak"]["high"]


@pytest.mark.parametrize("seed", range(40))
def test_growth_never_lowers_a_peak(tmp_path, seed):
    rng = random.Random(seed)
    services, config = generate(rng)
    before = judge(tmp_path, services, config)
    rng.choice(services)[rng.choice(SIZES)] += rng.randint(1, 20)
    assert judge(tmp_path, services, config)[2] >= before[2]


@pytest.mark.parametrize("seed", range(20))
def test_file_order_changes_nothing(tmp_path, seed):
    rng = random.Random(seed)
    services, config = generate(rng)
    assert judge(tmp_path, services, config, rng) == judge(tmp_path, services, config)


@pytest.mark.parametrize("seed", range(60))
def test_an_unknown_never_turns_over_into_ok_and_its_range_holds_the_truth(tmp_path, seed):
    rng = random.Random(seed)
    services, config = generate(rng)
    status, _, peak, _ = judge(tmp_path, services, config)
    rng.choice(services)[rng.choice(SIZES)] = "to be decided"
    blurred, _, low, high = judge(tmp_path, services, config)
    assert blurred in (status, "incomplete")
    assert low <= peak <= (high or peak)
