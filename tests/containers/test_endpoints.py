import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from connguard.clients.settings.unread_inputs import endpoints_among
from connguard.containers.endpoints import read_endpoint
from connguard.model.address import CLOUD_SECRET, CLOUD_SQL, RESOURCE, Address
from connguard.model.values import Scalar, Unknown, concatenate, located


def parts(text):
    found = read_endpoint("X", Scalar(text))
    return found.host, found.port, found.database, found.user, found.engine


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "postgresql+asyncpg://ann:pw@DB.Shop.test:6432/sales?ssl=1",
            ("db.shop.test", 6432, "sales", "ann", "postgres"),
        ),
        ("postgres://ann@one:5432,two:5432/sales", ("one", 5432, "sales", "ann", "postgres")),
        ("postgres://ann@[fd00::7]:5432/sales", ("fd00::7", 5432, "sales", "ann", "postgres")),
        ("jdbc:postgresql://db/sales?user=ann@az&password=a@b/c", ("db", None, "sales", "ann@az", "postgres")),
        ("jdbc:aws-wrapper:mysql://db:3306/sales", ("db", 3306, "sales", None, "mysql")),
        ("r2dbc:pool:postgresql://db/sales", ("db", None, "sales", None, "postgres")),
        ("ann:p@ss@tcp(db:3307)/sales?parseTime=true", ("db", 3307, "sales", "ann", "mysql")),
        ("host=db password='a user=b' dbname=sales user=ann", ("db", None, "sales", "ann", "postgres")),
        ('Server=db;Port=3306;User Id=ann;Pwd="x;Server=no";Database=sales', ("db", 3306, "sales", "ann", "mysql")),
        ("pgsql:host=db;dbname=sales", ("db", None, "sales", None, "postgres")),
        ('{"host": "db", "port": 5432, "username": "ann", "password": "x"}', ("db", 5432, None, "ann", "postgres")),
        ("db.shop.test.:5432\n", ("db.shop.test", 5432, None, None, None)),
        ("postgres://ann@${NEVER_SET}/sales", (None, None, "sales", "ann", "postgres")),
        ("postgres://ann:cut/short", (None, None, None, None, "postgres")),
        ("redis://cache:6379/0", (None, None, None, None, None)),
    ],
)
def test_each_notation(text, expected):
    assert parts(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "acme:europe-west4:sales",
        "/cloudsql/acme:europe-west4:sales/.s.PGSQL.5432",
        "postgres://ann@/shop?host=/cloudsql/acme:europe-west4:sales",
        "postgres://ann@%2Fcloudsql%2Facme%3Aeurope-west4%3Asales/shop",
        "jdbc:postgresql://google/shop?cloudSqlInstance=acme:europe-west4:sales",
        "ann:pw@unix(/cloudsql/acme:europe-west4:sales)/shop",
    ],
)
def test_cloud_sql(text):
    found = read_endpoint("X", Scalar(text))
    assert (found.host, found.addresses) == (None, (Address(CLOUD_SQL, "sales", "acme"),))


def test_the_hosts_references_come_before_the_passwords():
    vault, server = Address(CLOUD_SECRET, "vault"), Address(RESOURCE, "aws_db_proxy.front", key="endpoint")
    url = concatenate(["postgres://ann:", Unknown("pw", refs=(vault,)), "@", Unknown("host", refs=(server,)), "/sales"])
    found = read_endpoint("X", url)
    assert (found.host, found.database, found.addresses) == (None, "sales", (server, vault))


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.text(string.punctuation + "z9 ", max_size=12),
    st.sampled_from(["mysql://ann:{}@db:3306/sales", "ann:{}@tcp(db:3306)/sales"]),
)
def test_no_password_changes_the_endpoint(password, template):
    assert parts(template.format(password)) == ("db", 3306, "sales", "ann", "mysql")


@pytest.mark.parametrize(
    ("inputs", "hosts"),
    [
        ({"externalDatabase": {"host": "db.shop.test", "port": 5432}}, ["db.shop.test"]),
        ({"app": {"env": [{"name": "PGHOST", "value": "db.shop.test"}]}}, ["db.shop.test"]),
        ({"envFrom": [{"secretRef": {"name": "shop-postgres"}}]}, [None]),
        ({"db_host": "db.shop.test", "gateway_host": "bastion"}, []),
        ({"postgresql": {"enabled": False, "host": "db"}}, []),
        ({"redis": {"host": "cache", "database": 2}, "ingress": {"host": "shop.test"}}, []),
    ],
)
def test_signs_among_a_charts_values(inputs, hosts):
    assert [endpoint.host for endpoint in endpoints_among(located(inputs, None))] == hosts
