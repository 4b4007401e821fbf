"""Ceilings that follow a capacity range or a parameter group."""

import pytest
from support import ends, named, report, write
from support.databases import function


@pytest.mark.parametrize(("least", "most", "ceiling"), [(1, 4, 823), (1, 16, 3360), (0.5, 16, 2000)])
def test_aurora_serverless_follows_its_capacity(tmp_path, least, most, ceiling):
    text = f"""
        resource "aws_rds_cluster" "main" {{
          engine = "aurora-postgresql"
          serverlessv2_scaling_configuration {{
            min_capacity = {least}
            max_capacity = {most}
          }}
        }}
        resource "aws_rds_cluster_instance" "one" {{
          cluster_identifier = aws_rds_cluster.main.id
          instance_class     = "db.serverless"
        }}
    """
    scanned = report(write(tmp_path, {"main.tf": text}))
    assert ends(named(scanned, "database", "main")["max_connections"]) == (ceiling, ceiling)


def test_a_choice_of_parameter_groups_spans_their_ceilings(tmp_path):
    groups = "".join(
        f'resource "aws_db_parameter_group" "{name}" {{\nname = "{name}"\n'
        f'parameter {{\nname = "max_connections"\nvalue = {ceiling}\n}}\n}}\n'
        for name, ceiling in (("small", 100), ("large", 700))
    )
    server = """
        variable "busy" {}
        resource "aws_db_instance" "main" {
          engine               = "postgres"
          instance_class       = "db.m6g.large"
          parameter_group_name = var.busy ? "large" : "small"
        }
    """
    files = {"groups.tf": groups, "main.tf": server, "client.tf": function("hook", "aws_db_instance.main.address")}
    assert ends(named(report(write(tmp_path, files)), "database", "main")["max_connections"]) == (100, 700)
