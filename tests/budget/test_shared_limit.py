import pytest
from support import ends, named, report, write

FUNCTION = """
resource "aws_lambda_function" "{name}" {{
  function_name = "{name}"
  environment {{
    variables = {{ DB_HOST = "{host}", DB_POOL_MAX = {pool} }}
  }}
}}
"""
CONFIG = """
databases: {main: {max_connections: 5000}}
poolers: {proxy: {match: proxy.internal, server_connections: 700}}
"""


@pytest.mark.parametrize(
    ("pooled", "direct", "peak"),
    [
        (1, 1, 1000),
        (1, 2, 2000),
        (10, 1, 700 + 930),  # 70 instances fill the proxy, and the rest go direct
        (300, 1, 700 + 997),
    ],
)
def test_the_account_limit_is_filled_once_across_a_proxy_and_direct_clients(tmp_path, pooled, direct, peak):
    functions = FUNCTION.format(name="pooled", host="proxy.internal", pool=pooled)
    functions += FUNCTION.format(name="direct", host="db.internal", pool=direct)
    scanned = report(write(tmp_path, {"main.tf": functions, "connguard.yaml": CONFIG}))
    assert ends(named(scanned, "database", "main")["peak"]) == (peak, peak)
