"""A long report tells only the worst in full."""

from support import report, run, write
from support.layouts import CONFIG, deployment


def test_only_the_worst_environments_come_in_full_and_none_twice(tmp_path):
    counts = {"prod": 90, "preprod": 90, "staging": 80, "uat": 70, "qa": 60, "dev": 1}
    files = {f"{name}/api.yaml": deployment(replicas=count) for name, count in counts.items()}
    write(tmp_path, files | {"connguard.yaml": CONFIG})
    text = run(tmp_path, "scan").stdout
    assert [line.split()[0] for line in text.splitlines() if " · main" in line] == ["prod", "staging", "uat"]
    assert "preprod   OVER   the same figures as prod\nqa   OVER   main: peak 300, budget " in text
    assert run(tmp_path, "scan", "--verbose").stdout.count(" · main") == len(counts)
    assert len(report(tmp_path)["environments"]) == len(counts)


def test_only_the_two_worst_databases_of_an_environment_come_in_full(tmp_path):
    secret = "valueFrom: {secretKeyRef: {name: db, key: url}}"
    files = {
        f"{name}.yaml": deployment(f"app-{name}", count).replace(secret, f'value: "postgres://{name}/app"')
        for count, name in enumerate("abcde", 30)
    }
    config = "databases:\n" + "".join(f"  {name}: {{max_connections: 100, match: [{name}]}}\n" for name in "abcde")
    text = run(write(tmp_path, files | {"connguard.yaml": config}), "scan").stdout
    assert text.count("   OVER   ") == 5
    assert [name for name in "abcde" if f"\n  app-{name} " in text] == ["d", "e"]
