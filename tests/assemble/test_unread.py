"""Remote modules and charts, read by the names of their inputs."""

import json

import pytest
from support import run, write
from support.shop import change, compared
from support.shop import shop as shop_files

URL = "postgres://app@db.internal/shop"
CONFIG = "databases:\n  shop: {max_connections: 500}\n"


def module(name, body):
    return f'module "{name}" {{\n  source = "git::https://example.com/modules.git//{name}"\n{body}\n}}\n'


def release(**values):
    chart = {"spec": {"chart": "shop", "sourceRef": {"kind": "HelmRepository", "name": "acme"}}}
    spec = {"chart": chart, "values": {"env": {"DATABASE_URL": URL}, **values}}
    top = {"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": {"name": "shop"}}
    return json.dumps({**top, "spec": spec}, indent=1)


def clients(root, files, config=CONFIG):
    report = json.loads(run(write(root, {"connguard.yaml": config, **files}), "scan", "--format", "json").stdout)
    return [each for each in report["environments"][0]["workloads"] if each["connections"]]


def ends(figure):
    return figure["low"], figure["high"]


def test_a_maximum_and_a_pool_are_taken_as_given(tmp_path):
    body = f'  desired_count = 2\n  max_capacity = 9\n  environment = {{ DATABASE_URL = "{URL}", DB_POOL = 7 }}'
    (web,) = clients(tmp_path, {"main.tf": module("web", body)})
    pool = web["connections"][0]["pool"]
    assert (ends(web["instances"]), ends(web["peak_instances"]), ends(pool)) == ((9, 9), (18, 18), (7, 7))
    assert (web["instances"]["origin"], web["instances"]["source"]["line"]) == ("assumed", 4)
    assert (pool["origin"], pool["source"]["line"]) == ("assumed", 5)


@pytest.mark.parametrize(
    ("values", "instances"),
    [
        ({}, (1, None)),
        ({"replicaCount": 3}, (3, None)),
        ({"replicaCount": 3, "autoscaling": {"enabled": True, "maxReplicas": 8}}, (8, 8)),
        ({"replicaCount": 3, "autoscaling": {"enabled": False, "maxReplicas": 8}}, (3, None)),
        ({"web": {"hpa": {"maxReplicas": 8}}, "jobs": {"hpa": {"maxReplicas": 2}}}, (2, 10)),
        ({"hpa": {"maxReplicas": 8}, "jobs": {"replicas": 2}}, (2, None)),
        ({"hpa": {"maxReplicas": 8}, "redis": {"replicas": 30}, "nginx": {"replicaCount": 30}}, (8, 8)),
    ],
)
def test_the_count_of_a_chart(tmp_path, values, instances):
    (shop,) = clients(tmp_path, {"shop.yaml": release(**values)})
    assert ends(shop["instances"]) == instances
    assert ends(shop["connections"][0]["pool"]) == (1, None)


def test_a_host_under_a_server_s_role_makes_a_client(tmp_path):
    (shop,) = clients(tmp_path, {"shop.yaml": release(env={}, db={"master": "sql.default.svc"})})
    assert shop["name"] == "shop"


@pytest.mark.parametrize(
    ("values", "entry", "code"),
    [
        ({}, "", 3),
        ({}, "workloads: {shop: {instances: 4, pool: 1}}", 3),
        ({"env": {}, "db": {"shard": "a"}}, "", 3),
        ({"env": {}}, "", 0),
    ],
    ids=["a client", "declared", "may be one", "is none"],
)
def test_one_of_several_open_counts_is_raised(tmp_path, values, entry, code):
    files = shop_files(config=CONFIG + entry)
    texts = (release(replicaCount={"jobs": 1, "web": web}, **values) for web in (3, 30))
    assert compared(change(tmp_path, *(files | {"shop.yaml": text} for text in texts)))[0] == code


def test_the_rollout_of_a_chart_is_a_range(tmp_path):
    (shop,) = clients(tmp_path, {"shop.yaml": release(hpa={"maxReplicas": 8})})
    assert ends(shop["peak_instances"]) == (8, 16)


@pytest.mark.parametrize(("key", "peak"), [("desired_count", 12), ("reserved_concurrency", 6)])
def test_a_declared_count_keeps_the_rollout_of_its_platform(tmp_path, key, peak):
    files = {"main.tf": module("web", f'  {key} = 2\n  environment = {{ DATABASE_URL = "{URL}" }}')}
    (web,) = clients(tmp_path, files, f"{CONFIG}workloads:\n  web: {{instances: 6}}\n")
    assert ends(web["peak_instances"]) == (peak, peak)


@pytest.mark.parametrize("values", [{}, {"replicaCount": 3}])
def test_a_declared_count_of_a_chart_rolls_out_as_a_deployment_does(tmp_path, values):
    (shop,) = clients(tmp_path, {"shop.yaml": release(**values)}, f"{CONFIG}workloads:\n  shop: {{instances: 16}}\n")
    assert ends(shop["peak_instances"]) == (20, 20)


def test_one_module_scales_what_another_defines(tmp_path):
    task = module("task", f'  task_name = "api"\n  env_vars = {{ db_url = "{URL}", max_connections = 8 }}')
    scalers = module("own", '  service_name = "api"\n  max_capacity = 5')
    scalers += module("other", '  service_name = "site"\n  max_capacity = 50')
    (api,) = clients(tmp_path, {"main.tf": task + scalers})
    assert (ends(api["instances"]), ends(api["connections"][0]["per_instance"])) == ((5, 5), (8, 8))


def test_one_line_says_that_it_is_no_client(tmp_path):
    assert clients(tmp_path, {"shop.yaml": release()}, f"{CONFIG}workloads:\n  shop: {{database: none}}\n") == []
