"""Pool sizes that an image or its start command sets only if nothing else does."""

import json

import pytest
from support import ends, named
from support.layouts import APPLICATION, scan

SECRET = {"envFrom": [{"secretRef": {"name": "settings"}}]}
URL = {"env": [{"name": "DATABASE_URL", "value": "postgres://db.internal/shop"}]}


@pytest.mark.parametrize(
    ("line", "start", "container", "pool"),
    [
        ("ENV DB_POOL=6", "", SECRET, (6, None)),
        ("", "DB_POOL=${DB_POOL:-9}", SECRET, (9, None)),
        ("ENV DB_POOL=6", "DB_POOL=9", SECRET, (9, 9)),
        ("ENV DB_POOL=6", "", URL, (6, 6)),
        ("ENV DB_POOL=6", "", SECRET | URL, (6, 6)),
    ],
)
def test_a_wholly_unread_environment_may_override_them(tmp_path, line, start, container, pool):
    container = {"name": "app", "image": "acme/shop", "command": ["sh", "-c", f"{start} node db.js"], **container}
    spec = {"template": {"spec": {"containers": [container]}}}
    files = APPLICATION | {
        "Dockerfile": f"FROM node\n{line}\n",
        "db.js": APPLICATION["db.js"].replace("8", "process.env.DB_POOL"),
        "api.json": json.dumps(
            {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "api"}, "spec": spec}
        ),
    }
    assert ends(named(scan(tmp_path, files), "workload", "api")["connections"][0]["pool"]) == pool
