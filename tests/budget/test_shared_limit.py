import random

import pytest
from support import ends, named, report, write

from connguard.budget.compare.loosening import loosenings
from connguard.budget.shared_limit import _filled
from connguard.model.ranges import INFINITE
from connguard.model.values import Map, Scalar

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


def in_regions(root, regions, config="", hosts=("db.internal", "db.internal"), more=""):
    """A root for each region, with a function of pool 2 in the first and of pool 1 in the second."""
    databases = CONFIG if "proxy.internal" in hosts else "databases: {main: {max_connections: 3000}}\n"
    files = {"connguard.yaml": databases + config}
    for name, region, host, pool in zip("ab", regions, hosts, (2, 1), strict=True):
        provider = f'variable "region" {{}}\nprovider "aws" {{ region = {region} }}\n' if region else ""
        files[f"{name}/main.tf"] = provider + FUNCTION.format(name=name, host=host, pool=pool)
    files["b/main.tf"] += more
    return report(write(root, files))


@pytest.mark.parametrize(
    ("regions", "peak"),
    [
        (('"eu-west-1"', None), (2000, 3000)),
        ((None, '"eu-west-1"'), (2000, 3000)),
        (('"eu-west-1"', "var.region"), (2000, 3000)),
        (("var.region", "var.region"), (2000, 2000)),
        ((None, None), (2000, 2000)),
        (('"eu-west-1"', '"us-east-1"'), (3000, 3000)),
    ],
)
def test_a_function_whose_region_is_not_known_may_have_a_limit_of_its_own(tmp_path, regions, peak):
    assert ends(named(in_regions(tmp_path, regions), "database", "main")["peak"]) == peak


@pytest.mark.parametrize(("region", "status"), [("eu-west-1", "ok"), ("us-east-1", "over")])
def test_one_line_says_the_region(tmp_path, region, status):
    scanned = in_regions(tmp_path, ('"eu-west-1"', None))
    asked = [each["closed_by"] for each in scanned["findings"] if each["kind"] == "question"]
    assert (scanned["status"], asked) == ("incomplete", ["lambda_region: <name>"])
    assert in_regions(tmp_path, ('"eu-west-1"', None), f"lambda_region: {region}\n")["status"] == status


def test_the_region_is_in_doubt_across_a_proxy_too(tmp_path):
    scanned = in_regions(tmp_path, ('"eu-west-1"', None), hosts=("proxy.internal", "db.internal"))
    assert ends(named(scanned, "database", "main")["peak"]) == (700 + 650, 700 + 1000)


def test_a_reservation_in_an_unknown_region_may_not_lower_the_limit(tmp_path):
    reserved = 'resource "aws_lambda_function" "mail" {\n  reserved_concurrent_executions = 400\n}\n'
    scanned = in_regions(tmp_path, ('"eu-west-1"', None), more=reserved)
    assert ends(named(scanned, "workload", "a")["instances"]) == (600, 1000)


@pytest.mark.parametrize(("before", "edits"), [({}, []), ({"lambda_region": Scalar("a")}, ["a → b"])])
def test_moving_the_functions_to_another_region_loosens_the_config(before, edits):
    assert [each.edit for each in loosenings(Map(before), Map({"lambda_region": Scalar("b")}), ())] == edits


@pytest.mark.parametrize("seed", range(8))
def test_wherever_the_unknown_region_is_the_peak_lies_within_the_range(tmp_path, seed):
    rng = random.Random(seed)
    files = {}
    for name in "abcde":
        region = rng.choice(("eu-west-1", "us-east-1", None, None))
        text = FUNCTION.format(name=name, host=rng.choice(("db.internal", "proxy.internal")), pool=rng.randint(1, 4))
        if rng.random() < 0.25:
            text = text.replace("  environment", "  reserved_concurrent_executions = 150\n  environment")
        files[f"{name}/main.tf"] = f'provider "aws" {{ region = "{region}" }}\n{text}' if region else text

    def peak(setting):
        scanned = report(write(tmp_path, files | {"connguard.yaml": CONFIG + setting}))
        return ends(named(scanned, "database", "main")["peak"])

    low, high = peak("")
    for region in ("eu-west-1", "us-east-1", "ap-south-1"):
        least, most = peak(f"lambda_region: {region}\n")
        assert low <= least <= most <= high, region


def test_a_limit_without_a_bound_is_filled_without_one():
    assert _filled(INFINITE, [(2, INFINITE), (5, 10)]) == INFINITE
    assert _filled(INFINITE, [(0, INFINITE), (5, 10)]) == 50
