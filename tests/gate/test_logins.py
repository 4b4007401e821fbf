"""Limits on roles and databases that only a migration or a script holds. The client's peak is twice its pool."""

import pytest
from support.shop import CONFIG, change, compared, service

SEEN, SECRET = "shop@orders", None
SQL = "db/migrations/7.sql"


def gated(root, before, after, pools=(8, 8), host=SEEN):
    sides = (
        {"connguard.yaml": CONFIG, "k8s/api.yaml": service(pool=pool, host=host), **files}
        for pool, files in zip(pools, (before, after), strict=True)
    )
    code, comparison = compared(change(root, *sides))
    return code, [gap["subject"] for gap in comparison["new_gaps"]]


def limit(number, role="shop"):
    return f"ALTER ROLE {role} CONNECTION LIMIT {number};\n"


@pytest.mark.parametrize(
    ("path", "text", "name"),
    [
        (SQL, limit(15), "shop"),
        (SQL, "CREATE ROLE other;\ncreate role shop login\n  connection limit 15;", "shop"),
        (SQL, "ALTER USER 'shop'@'%' WITH MAX_USER_CONNECTIONS 15;", "shop"),
        (SQL, "ALTER DATABASE app CONNECTION LIMIT 15;", "app"),
        ("alembic/versions/a1.py", "def upgrade():\n    op.execute('ALTER ROLE shop CONNECTION LIMIT 15')", "shop"),
        ("db/migrate/7_cap.rb", 'execute "ALTER ROLE \\"shop\\" WITH CONNECTION LIMIT 15"', "shop"),
        ("ops/cap.sh", 'psql -c "ALTER ROLE shop CONNECTION LIMIT 15"', "shop"),
    ],
)
def test_a_new_limit_below_the_peak_fails(tmp_path, path, text, name):
    assert gated(tmp_path, {}, {path: text}) == (3, [f"{path}:{name}"])


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (SQL, limit(16)),
        (SQL, limit(-1)),
        (SQL, limit(3, "etl")),
        (SQL, f"-- {limit(3)}"),
        (SQL, f"-- +goose Up\n{limit(50)}-- +goose Down\n{limit(3)}"),
        ("db/migrations/7.down.sql", limit(3)),
        ("tests/roles.sql", limit(3)),
    ],
)
def test_one_that_binds_no_client_passes(tmp_path, path, text):
    assert gated(tmp_path, {}, {path: text}) == (0, [])


@pytest.mark.parametrize(
    ("before", "after", "code"),
    [
        ("", limit(3), 3),
        ("", limit(3, "metrics"), 0),
        ("", "CREATE ROLE etl CONNECTION LIMIT 3;", 0),
        ("CREATE ROLE etl CONNECTION LIMIT 90;", "CREATE ROLE etl CONNECTION LIMIT 9;", 3),
        (limit(3), limit(9), 0),
    ],
)
def test_a_login_that_is_not_in_sight_may_be_any_role_that_exists(tmp_path, before, after, code):
    assert gated(tmp_path, {SQL: before}, {SQL: after}, host=SECRET)[0] == code


@pytest.mark.parametrize(
    ("later", "pools", "code"),
    [("", (8, 10), 0), ("", (8, 11), 3), ("", (12, 11), 0), (limit(50), (8, 11), 0), (limit(-1), (8, 11), 0)],
)
def test_growth_past_the_limit_that_the_migrations_leave(tmp_path, later, pools, code):
    files = {SQL: limit(20), "db/migrations/10.sql": later}
    assert gated(tmp_path, files, files, pools)[0] == code


def test_a_new_migration_may_ease_a_limit_that_is_passed_already(tmp_path):
    assert gated(tmp_path, {SQL: limit(3)}, {SQL: limit(3), "db/migrations/8.sql": limit(9)}) == (0, [])


def test_the_offered_quota_hands_it_to_the_sum(tmp_path):
    config = CONFIG + "    quotas: {shop: {workloads: [api], limit: 15}}\n"
    assert gated(tmp_path, {}, {SQL: limit(15), "connguard.yaml": config}, host=SECRET) == (1, [])
