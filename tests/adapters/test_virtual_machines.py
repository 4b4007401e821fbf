"""A machine whose start-up script names a database."""

import pytest

URL = "postgres://db.internal/app"


@pytest.mark.parametrize(("script", "is_client"), [(f"DATABASE_URL={URL} ./serve", True), ("TZ=UTC ./serve", False)])
def test_a_virtual_machine(scan, script, is_client):
    found = scan(f'resource "aws_instance" "web" {{\nuser_data = "{script}"\n}}\n')
    assert bool(found.workload("web")["connections"]) is is_client


def test_a_bastion_is_no_client(scan):
    assert scan(f'resource "aws_instance" "bastion" {{\nuser_data = "DATABASE_URL={URL}"\n}}\n').names == []
