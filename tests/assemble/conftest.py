import json

import pytest
from support import report, write
from support.manifests import stream


@pytest.fixture
def scan(tmp_path):
    """Scans some Kubernetes objects, with one declared database of 200 unless the config says otherwise."""

    def scan(*objects, arguments=(), **config):
        config = {"databases": {"main": {"max_connections": 200}}} | config
        write(tmp_path, {"all.yaml": stream(*objects), "connguard.yaml": json.dumps(config, indent=1)})
        return report(tmp_path, *arguments)

    return scan
