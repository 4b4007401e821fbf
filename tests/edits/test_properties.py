"""Each remedy gives ok when its edits are made in the files, and one step larger does not."""

import json
import random

import pytest
from support import report, write
from support.manifests import autoscaler, deployment, stream


def overloaded(root, rng):
    objects = []
    for number in range(rng.randint(1, 4)):
        name = f"service-{number}"
        env = {"DB_POOL": rng.randint(2, 20), "WEB_CONCURRENCY": rng.randint(1, 3)}
        strategy = {"rollingUpdate": {"maxSurge": rng.choice([3, 6, "50%", "100%"])}}
        scaler = autoscaler(name, rng.randint(6, 30))
        scaler["spec"]["minReplicas"] = 3
        objects += deployment(name, rng.randint(3, 8), env, strategy=strategy), scaler
    write(root, {"all.yaml": stream(*objects)})
    peak = report(root)["environments"][0]["databases"][0]["peak"]["low"]
    database = {"max_connections": max(30, int(peak * rng.uniform(0.3, 1.2)))}
    config = {"databases": {"main": database}, "rollouts": rng.choice(["all", "all", 2])}
    write(root, {"connguard.yaml": json.dumps(config, indent=1)})


def status_with(root, edits, steps):
    originals = {path: path.read_text() for path in root.iterdir()}
    for edit, step in zip(edits, steps, strict=True):
        source = edit["from"]["source"]
        lines = (root / source["file"]).read_text().split("\n")
        lines[source["line"] - 1] = lines[source["line"] - 1].replace(str(edit["from"]["low"]), str(edit["to"] + step))
        (root / source["file"]).write_text("\n".join(lines))
    status = report(root)["status"]
    for path, text in originals.items():
        path.write_text(text)
    return status


@pytest.mark.parametrize("seed", range(60))
def test_a_remedy_fits_and_is_the_largest_that_does(tmp_path, seed):
    overloaded(tmp_path, random.Random(seed))
    scanned = report(tmp_path)
    assert bool(scanned["remedies"]) == (scanned["status"] == "over")
    for remedy in scanned["remedies"]:
        if edits := remedy["edits"]:
            assert status_with(tmp_path, edits, [0] * len(edits)) == "ok", remedy
            bolder = -1 if remedy["kind"] == "ceiling" else 1
            together = [[bolder] * len(edits)]
            one_by_one = [[int(each is edit) for each in edits] for edit in edits]
            for steps in one_by_one if remedy["kind"] == "split" else together:
                assert status_with(tmp_path, edits, steps) == "over", remedy
            assert all(edit["to"] >= (3 if edit["setting"].endswith("eplicas") else 1) for edit in edits)


@pytest.mark.parametrize("seed", range(15))
def test_the_offered_pooler_fits_and_a_larger_one_does_not(tmp_path, seed):
    overloaded(tmp_path, random.Random(seed))
    config = json.loads((tmp_path / "connguard.yaml").read_text())
    config["databases"]["main"] = {"max_connections": 25, "others": {"bi": 2}}
    write(tmp_path, {"connguard.yaml": json.dumps(config)})
    (remedy,) = [remedy for remedy in report(tmp_path)["remedies"] if remedy["kind"] == "pooler"]
    assert "at most 11 server connections" in remedy["summary"]
    for size, status in ((11, "ok"), (12, "over")):
        pooler = {"database": "main", "match": "secret:app-db", "server_connections": size}
        write(tmp_path, {"connguard.yaml": json.dumps(config | {"poolers": {"pooler": pooler}})})
        assert report(tmp_path)["status"] == status
