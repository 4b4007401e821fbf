import json

import pytest
from support import ends, named, report, write

URL = "postgres://shop@orders.internal/shop"


def _container(name="app", image="registry.test/shop:3", env=(), **fields):
    entries = [
        {"name": key, "valueFrom" if isinstance(value, dict) else "value": value} for key, value in dict(env).items()
    ]
    return {"name": name, "image": image, "env": entries, **fields}


class Scanned:
    def __init__(self, root, scanned):
        self.root, self.report = root, scanned
        self.connections = named(scanned, "workload", "shop")["connections"]

    @property
    def pool(self):
        return ends(self.connections[0]["pool"])

    @property
    def opens(self):
        """What one pod opens, over all its connections."""
        figures = [ends(connection["per_instance"]) for connection in self.connections]
        return tuple(None if None in side else sum(side) for side in zip(*figures, strict=True))

    @property
    def pool_line(self):
        source = self.connections[0]["pool"]["source"]
        return source["file"], (self.root / source["file"]).read_text("utf-8-sig").splitlines()[
            source["line"] - 1
        ].strip()


@pytest.fixture
def scan(tmp_path):
    """Scans one Deployment called shop. `beside` are further containers, and other keywords the main one's fields."""

    def scan(env=(), files=(), *, url=URL, config="", beside=(), init=(), volumes=(), **fields):
        env = {**({"DATABASE_URL": url} if url else {}), **dict(env)}
        pod = {
            "containers": [_container(env=env, **fields), *(_container(**other) for other in beside)],
            "initContainers": [_container(**other) for other in init],
            "volumes": list(volumes),
        }
        spec = {"replicas": 1, "template": {"spec": pod}}
        manifest = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "shop"}, "spec": spec}
        settings = f"databases: {{orders: {{max_connections: 900}}}}\n{config}"
        write(tmp_path, {"k8s/shop.json": json.dumps(manifest, indent=1), "connguard.yaml": settings, **dict(files)})
        return Scanned(tmp_path, report(tmp_path, "k8s"))

    return scan
