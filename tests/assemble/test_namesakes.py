"""A `database` setting whose name fits several servers."""

import pytest
from support import ends, report, write
from support.layouts import deployment, said

SERVER = """
resource "aws_db_instance" "main" {{
  identifier     = "{}"
  engine         = "postgres"
  instance_class = "db.t4g.small"
}}
"""


def scan(root, database):
    files = {f"{name}/main.tf": SERVER.format(name) for name in ("billing", "orders")}
    config = f"workloads: {{api: {{database: {database}}}}}\n"
    scanned = report(write(root, files | {"api.yaml": deployment(replicas=40), "connguard.yaml": config}))
    return scanned, {each["name"]: ends(each["peak"]) for each in scanned["environments"][0]["databases"]}


def test_each_of_them_may_be_meant(tmp_path):
    scanned, peaks = scan(tmp_path, "main")
    assert peaks == {"billing": (0, 200), "orders": (0, 200)}
    assert "the config's name fits" in said(scanned, "unknown-database")


@pytest.mark.parametrize("name", ["orders", '"orders:aws_db_instance.main"'])
def test_a_name_or_id_picks_one(tmp_path, name):
    assert scan(tmp_path, name)[1] == {"billing": (0, 0), "orders": (200, 200)}
