"""`--set` on a declared pooler."""

import pytest
from support import ends, named
from support.manifests import deployment


@pytest.mark.parametrize(
    ("setting", "peak"), [("instances=3", 60), ("server_connections=15", 30), ("client_connections=900", 40)]
)
def test_what_if_a_pooler_were_different(scan, setting, peak):
    client = deployment("api", 10, {"DATABASE_URL": "postgres://pgb.internal/app", "DB_POOL": 10})
    pooler = {"database": "main", "match": ["pgb.internal"], "instances": 2, "server_connections": 20}
    scanned = scan(client, poolers={"bouncer": pooler}, arguments=("--set", f"bouncer.{setting}"))
    assert ends(named(scanned, "database", "main")["peak"]) == (peak, peak)
