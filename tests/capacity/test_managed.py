import pytest
from support import ends, named, rules
from support.databases import function

from connguard.adapters.databases import TYPES

UNKNOWN = (0, None)


def block(type, label, *lines):
    kind, _, type = type.rpartition(".")
    return f'{kind or "resource"} "{type}" "{label}" {{\n' + "\n".join(lines) + "\n}"


def rds(*lines, label="main", engine="postgres", size="db.t4g.small"):
    engine = f'engine = "{engine}"' if engine else ""
    return block("aws_db_instance", label, f'identifier = "{label}"', engine, f'instance_class = "{size}"', *lines)


def parameter(value, name="max_connections", kind="parameter"):
    return f'{kind} {{\nname = "{name}"\nvalue = {value}\n}}'


def group(*lines, label="tuned", type="aws_db_parameter_group"):
    return block(type, label, f'name = "{label}"', *lines)


def figure(scanned, name, key="max_connections"):
    return ends(named(scanned, "database", name)[key])


TUNED = "parameter_group_name = aws_db_parameter_group.tuned.name"


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([parameter(300)], (300, 300)),
        ([parameter('"300"')], (300, 300)),
        ([parameter('"{DBInstanceClassMemory/4765696}"')], (349, 450)),
        ([parameter('"{DBInstanceVCPU*70}"')], (140, 140)),
        ([parameter("var.flag ? 300 : 400")], (300, 400)),
        ([parameter(1, "log_connections")], (174, 225)),
        ([parameter("var.limit")], UNKNOWN),
        ([parameter('"{DBInstanceClassMemory-1}"')], UNKNOWN),
        ([parameter(300, "${var.limit}")], UNKNOWN),
        (['dynamic "parameter" {\nfor_each = var.limit\ncontent {\nname = parameter.key\nvalue = 1\n}\n}'], UNKNOWN),
    ],
)
def test_parameter_group(terraform, lines, expected):
    scanned = terraform('variable "limit" {}', 'variable "flag" {}', rds(TUNED), group(*lines))
    assert figure(scanned, "main") == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [('"tuned"', (300, 300)), ('"default.postgres16"', (174, 225)), ("null", (174, 225)), ('"elsewhere"', UNKNOWN)],
)
def test_a_group_by_name(terraform, name, expected):
    assert figure(terraform(rds(f"parameter_group_name = {name}"), group(parameter(300))), "main") == expected


@pytest.mark.parametrize(
    ("server", "expected"),
    [
        (rds(size="db.q9.large"), UNKNOWN),
        (rds(engine="sqlserver-ex"), UNKNOWN),
        (rds(engine="mariadb"), (66, 85)),
        (rds('engine_version = "10.4.30"', engine="mariadb"), (132, 170)),
        (rds('engine_version = "10.11"', engine="mariadb"), (66, 85)),
    ],
)
def test_engines_and_classes(terraform, server, expected):
    assert figure(terraform(server), "main") == expected


def test_a_written_reserve_lowers_the_budget(terraform):
    scanned = terraform(rds(TUNED), group(parameter(200), parameter(33, "superuser_reserved_connections")))
    assert figure(scanned, "main", "budget") == (120, 120)


@pytest.mark.parametrize(("limit", "advised"), [(400, False), (5000, True)])
def test_a_ceiling_far_above_the_memory_is_advised_against(terraform, limit, advised):
    scanned = terraform(rds(TUNED), group(parameter(limit)), function("api", "aws_db_instance.main.address"))
    assert ("ceiling-above-memory" in rules(scanned), scanned["status"]) == (advised, "ok")


def test_a_replica_inherits_engine_and_group_and_has_its_own_load(terraform):
    scanned = terraform(
        rds(TUNED),
        group(parameter(300)),
        rds("replicate_source_db = aws_db_instance.main.identifier", label="copy", engine=None),
        function("api", "aws_db_instance.main.address", 10),
        function("reports", '"copy.abc123.eu-west-1.rds.amazonaws.com"', 20),
    )
    assert figure(scanned, "copy") == (300, 300)
    assert [figure(scanned, name, "peak") for name in ("main", "copy")] == [(10, 10), (20, 20)]


def aurora(*lines, members=2, size='"db.r6g.large"', member=""):
    return "\n".join(
        [
            block("aws_rds_cluster", "main", 'cluster_identifier = "main"', 'engine = "aurora-mysql"', *lines),
            block(
                "aws_rds_cluster_instance",
                "node",
                f"count = {members}",
                "cluster_identifier = aws_rds_cluster.main.id",
                f"instance_class = {size}",
                member,
            ),
        ]
    )


@pytest.mark.parametrize(("members", "writer"), [(1, 30), (2, 10)])
@pytest.mark.parametrize(
    "reader",
    [
        "aws_rds_cluster.main.reader_endpoint",
        "data.aws_rds_cluster.found.reader_endpoint",
        '"main.cluster-ro-abc123.eu-west-1.rds.amazonaws.com"',
    ],
)
def test_the_reader_endpoint_is_the_writer_when_there_is_no_reader(terraform, reader, members, writer):
    scanned = terraform(
        aurora(members=members),
        block("data.aws_rds_cluster", "found", 'cluster_identifier = "main"'),
        rds(label="other"),
        function("api", "aws_rds_cluster_instance.node[0].endpoint", 10),
        function("reports", reader, 20),
    )
    assert figure(scanned, "main", "peak") == (writer, writer)


@pytest.mark.parametrize(("own", "expected"), [(parameter(700), 700), (parameter(1, "slow_query_log"), 500)])
def test_an_instance_group_beats_the_cluster_group(terraform, own, expected):
    scanned = terraform(
        aurora('db_cluster_parameter_group_name = "shared"', member='db_parameter_group_name = "tuned"'),
        group(parameter(500), label="shared", type="aws_rds_cluster_parameter_group"),
        group(own),
    )
    assert figure(scanned, "main") == (expected, expected)


def test_any_instance_may_become_the_writer(terraform):
    scanned = terraform(aurora(size='["db.r6g.xlarge", "db.r6g.large"][count.index]'))
    assert figure(scanned, "main") == (1000, 2000)


def proxy(label, percent, target="db_instance_identifier = aws_db_instance.main.identifier"):
    name = f"db_proxy_name = aws_db_proxy.{label}.name"
    config = f"connection_pool_config {{\nmax_connections_percent = {percent}\n}}"
    return "\n".join(
        [
            block("aws_db_proxy", label, f'name = "{label}"'),
            block("aws_db_proxy_default_target_group", label, name, config),
            block("aws_db_proxy_target", label, name, target),
        ]
    )


def test_proxies_on_one_target_add_up_with_direct_clients(terraform):
    scanned = terraform(
        rds(TUNED),
        group(parameter(400)),
        proxy("front", 50),
        proxy("back", "null"),
        function("api", "aws_db_proxy.front.endpoint", 300),
        function("jobs", '"back.proxy-abc123.eu-west-1.rds.amazonaws.com"', 500),
        function("migrate", "aws_db_instance.main.address", 2),
    )
    assert figure(scanned, "main", "peak") == (602, 602)


def test_a_read_only_proxy_endpoint_loads_the_readers(terraform):
    scanned = terraform(
        aurora(),
        proxy("front", 10, "db_cluster_identifier = aws_rds_cluster.main.id"),
        block("aws_db_proxy_endpoint", "ro", "db_proxy_name = aws_db_proxy.front.name", 'target_role = "READ_ONLY"'),
        function("api", "aws_db_proxy.front.endpoint", 30),
        function("reports", "aws_db_proxy_endpoint.ro.endpoint", 300),
    )
    assert [figure(scanned, name, "peak") for name in ("main", "main-reader")] == [(30, 30), (100, 100)]


def cloud_sql(label, tier, *settings, more=""):
    body = "settings {\n" + "\n".join([f'tier = "{tier}"', *settings]) + "\n}"
    lines = [f'name = "{label}"', 'database_version = "POSTGRES_16"', body, more]
    return block("google_sql_database_instance", label, *lines)


def test_cloud_sql_flags_and_replicas(terraform):
    scanned = terraform(
        cloud_sql("main", "db-custom-4-15360"),
        cloud_sql("copy", "db-g1-small", more="master_instance_name = google_sql_database_instance.main.name"),
        cloud_sql("tuned", "db-g1-small", parameter('"80"', kind="database_flags")),
        block("google_sql_user", "api", 'name = "api"', "instance = google_sql_database_instance.tuned.name"),
        function("api", "google_sql_user.api.host", 7),
    )
    assert [figure(scanned, name) for name in ("main", "copy", "tuned")] == [(500, 500), (500, 500), (80, 80)]
    assert figure(scanned, "tuned", "peak") == (7, 7)


def test_managed_pooling_takes_its_own_port_and_has_a_pooler_for_four_cpus(terraform):
    pooling = "connection_pool_config {\nconnection_pooling_enabled = true\n%s\n}"
    host = '"postgres://app@${google_sql_database_instance.main.private_ip_address}:%d/app"'
    scanned = terraform(
        cloud_sql("main", "db-perf-optimized-N-8", pooling % parameter(30, "max_pool_size", "flags")),
        function("api", host % 6432, 500),
        function("migrate", host % 5432, 2),
    )
    assert figure(scanned, "main", "peak") == (62, 62)
    assert ends(named(scanned, "pooler", "main-pooler")["client_limit"]) == (10000, 10000)


def test_alloydb(terraform):
    scanned = terraform(
        block("google_alloydb_instance", "main", 'instance_type = "PRIMARY"'),
        block(
            "google_alloydb_instance",
            "pool",
            'instance_type = "READ_POOL"',
            "database_flags = { max_connections = 2000 }",
        ),
        function("api", "google_alloydb_instance.main.ip_address"),
    )
    assert [figure(scanned, name) for name in ("main", "pool")] == [(1000, 1000), (2000, 2000)]
    assert scanned["status"] == "ok"


def test_azure_with_its_pgbouncer(terraform):
    server = "azurerm_postgresql_flexible_server"
    scanned = terraform(
        block(server, "main", 'name = "main"', 'sku_name = "GP_Standard_D2ds_v5"'),
        block(
            f"{server}_configuration",
            "on",
            'name = "pgbouncer.enabled"',
            f"server_id = {server}.main.id",
            "value = true",
        ),
        function("api", '"postgres://app@main.postgres.database.azure.com:6432/app"', 900),
    )
    assert [figure(scanned, "main", key) for key in ("max_connections", "budget", "peak")] == [
        (859, 859),
        (667, 667),
        (50, 50),
    ]


ARGUMENTS = """name identifier cluster_identifier engine engine_version instance_class parameter_group_name parameter
replicate_source_db serverlessv2_scaling_configuration db_proxy_name connection_pool_config settings
master_instance_name database_version database_flags cluster instance_type sku_name source_server_id server_id"""


@pytest.mark.parametrize("value", ["null", "-1", '""', "[[1]]", "{ a = {} }", "var.unset", '"x${var.unset}"'])
def test_arguments_of_any_shape_never_give_a_green(terraform, value):
    types = [*TYPES, "aws_db_parameter_group", "aws_db_proxy_target", "aws_db_proxy_default_target_group"]
    blocks = [block(type, "odd", *(f"{name} = {value}" for name in ARGUMENTS.split())) for type in types]
    scanned = terraform('variable "unset" {}', *blocks, function("api", "aws_db_instance.odd.address"))
    assert (figure(scanned, "aws_db_instance.odd"), scanned["status"]) == (UNKNOWN, "incomplete")


@pytest.mark.parametrize(("name", "writer"), [("threads-1", 30), ("main-reader1", 10), ("readReplica", 10)])
def test_only_a_whole_word_makes_an_instance_a_reader(terraform, name, writer):
    scanned = terraform(
        aurora(member=f'identifier = "{name}"'),
        function("api", "aws_rds_cluster.main.endpoint", 10),
        function("reports", "aws_rds_cluster_instance.node[0].endpoint", 20),
    )
    assert figure(scanned, "main", "peak") == (writer, writer)


def test_alloydb_runs_an_unknown_number_of_poolers(terraform):
    instance = block("google_alloydb_instance", "main", "connection_pool_config { enabled = true }")
    scanned = terraform(
        instance, function("api", '"postgres://app@${google_alloydb_instance.main.ip_address}:6432/app"', 900)
    )
    assert figure(scanned, "main", "peak") == (50, 900)
