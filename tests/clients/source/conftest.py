import json

import pytest
from support import named, report, write


@pytest.fixture
def scanned(tmp_path):
    """Scans one single-process pod whose source is `files`, and gives its connections. None in `env` is a secret."""

    def scan(files, env=None, command=None, config="", source="app"):
        variables = [
            {"name": name, "value": value}
            if value is not None
            else {"name": name, "valueFrom": {"secretKeyRef": {"name": "app-db", "key": name.lower()}}}
            for name, value in {"DATABASE_URL": None, **(env or {})}.items()
            if value is not False
        ]
        container = {"name": "app", "image": "app:1", "env": variables, "command": command or ["/start"]}
        spec = {"replicas": 1, "template": {"spec": {"containers": [container]}}}
        pod = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "app"}, "spec": spec}
        settings = f"databases: {{main: {{max_connections: 500}}}}\nworkloads: {{app: {{source: {source}}}}}\n{config}"
        write(tmp_path / "app", files)
        write(tmp_path, {"k8s/app.yaml": json.dumps(pod, indent=1), "connguard.yaml": settings})
        return named(report(tmp_path, "k8s"), "workload", "app")["connections"]

    return scan


@pytest.fixture
def opened(scanned):
    """What one instance opens: a number, "5+", "5..9" or "unlimited"."""

    def figure(*arguments, **options):
        (connection,) = scanned(*arguments, **options)
        low, high = connection["per_instance"]["low"], connection["per_instance"]["high"]
        return "unlimited" if low is None else f"{low}+" if high is None else low if low == high else f"{low}..{high}"

    return figure
