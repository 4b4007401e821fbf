from hypothesis import given, settings
from hypothesis import strategies as st

from connguard.capacity.pgbouncer.arithmetic import PgBouncer
from connguard.capacity.pgbouncer.pairs import ANY, Entry
from connguard.containers.servers import recognise_container
from connguard.model.containers import Endpoint, Runtime
from connguard.model.facts import Database, Login, Workload
from connguard.model.ranges import ONE
from connguard.model.source import Source
from connguard.model.values import Scalar, Unknown, concatenate, located

quick = settings(derandomize=True, max_examples=300, deadline=None, database=None)
sizes = st.integers(0, 9)


def some(*names):
    return st.fixed_dictionaries({}, optional=dict.fromkeys(names, sizes)).map(lambda data: located(data, None))


@quick
@given(
    general=some("default_pool_size", "reserve_pool_size", "max_db_connections", "max_user_connections"),
    entry=some("pool_size", "reserve_pool", "max_db_connections"),
    user=some("pool_size", "max_user_connections"),
    logins=st.lists(
        st.tuples(st.sampled_from("xyz"), st.sampled_from("abc"), st.booleans(), st.booleans()), min_size=1
    ),
)
def test_hiding_names_widens_the_cap_around_its_true_value(general, entry, user, logins):
    bouncer = PgBouncer(general, [Entry("x", Endpoint(), entry), Entry(ANY, Endpoint())], located({"a": user}, None))
    (route,) = bouncer.pooler("id", "name", None).routes
    true = route.cap([Login(database, name) for database, name, _, _ in logins])
    hidden = route.cap(
        [
            Login(None if no_database else database, None if no_name else name, via=database + name)
            for database, name, no_database, no_name in logins
        ]
    )
    assert true.is_exact
    assert hidden.low <= true.low <= hidden.high


SOURCE = Source("a.yaml")
WORDS = [
    "-c",
    "sh",
    "-N",
    "--port",
    "max_connections",
    "=",
    "'",
    "\n",
    " ",
    "[databases]\n",
    "[pgbouncer]\n",
    "%include ",
]
WORDS += ["config_file", "/etc/pgbouncer/pgbouncer.ini", "host", "9" * 30, "-1", "$", ",", ":", "\0", "[", "postgres"]
pieces = st.lists(st.sampled_from([*WORDS, Unknown("var.x")]), max_size=8)
values = pieces.map(lambda parts: concatenate(parts, SOURCE)) | st.sampled_from(
    [Unknown("var.y"), located([1], SOURCE)]
)
IMAGES = ["postgres", "bitnami/postgresql", "mysql", "edoburu/pgbouncer", "bitnami/pgbouncer", "gce-proxy", "pgpool"]
NAMES = ["DATABASE_URLS", "DB_HOST", "PGBOUNCER_DSN_0", "POSTGRESQL_EXTRA_FLAGS", "PGPOOL_BACKEND_NODES", "PGDATA"]
PATHS = ["/etc/pgbouncer/pgbouncer.ini", "/etc/mysql/my.cnf", "/bitnami/postgresql/conf/postgresql.conf", "/etc"]


@quick
@given(
    image=st.sampled_from(IMAGES),
    env=st.dictionaries(st.sampled_from(NAMES), values),
    arguments=st.lists(values, max_size=3),
    files=st.dictionaries(st.sampled_from(PATHS), values),
)
def test_any_container_gives_well_formed_figures(image, env, arguments, files):
    runtime = Runtime("db", SOURCE, Scalar(image), env, arguments=tuple(arguments), files=files)
    for fact in recognise_container(runtime, Workload("db", "db", "StatefulSet", SOURCE, ONE)):
        figures = [route.cap([]) for route in getattr(fact, "routes", ()) if route.cap]
        for figure in [fact.max_connections, fact.reserved] if isinstance(fact, Database) else figures:
            assert 0 <= figure.low <= figure.high
