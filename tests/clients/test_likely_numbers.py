"""The pointer that is offered for an open figure."""

import json

import pytest
from support import report, write

CHART = "{apiVersion: v2, name: api, version: 1.0.0, dependencies: [{name: base, repository: 'https://charts.test'}]}"


@pytest.mark.parametrize("variable", ["", "MAX_APPOINTMENT_INSTANCES: 20000"])
def test_the_count_that_was_read_is_offered_and_never_a_variable(tmp_path, variable):
    values = f"base:\n  replicaCount: 4\n  env:\n    DB_HOST: db.internal\n    DB_POOL: 5\n    {variable}\n"
    found = json.dumps(report(write(tmp_path, {"chart/Chart.yaml": CHART, "chart/values.yaml": values})))
    assert "base.replicaCount" in found
    assert "APPOINTMENT" not in found
