import pytest

from connguard.capacity.ceilings import ceiling_of, reserved_slots
from connguard.capacity.ceilings.formula import FormulaError, evaluate
from connguard.capacity.ceilings.rds import serverless_default

# Read from running instances by their owners, or published by AWS for Aurora.
READINGS = {
    "postgres": "t4g.micro 79, t3.micro 81, t4g.small 181, t3.small 191, t2.small 198, t2.medium 413, t2.large 856,"
    "m4.large 856, r4.large 1660, m7g.large 832, r7g.2xlarge 5000",
    "mysql": "t3.micro 60, t3.micro 61, m7g.large 630, t3.large 640, t2.micro 66, t2.small 150, t2.medium 312,"
    "t2.large 648, m4.large 648, m4.xlarge 1320, m3.medium 296, m3.large 609, r3.large 1258, r3.xlarge 2540",
    "aurora-postgresql": "t4g.medium 405, t3.medium 420, t3.large 844, t4g.large 844, r5.large 1600, r6g.large 1722,"
    "r5.xlarge 3300, r6g.xlarge 3479, x2g.large 3479, r4.large 1600, r4.xlarge 3200, r4.2xlarge 5000",
}
EXACT = {
    "aurora-mysql": "db.t3.small 45, db.t4g.medium 90, db.t4g.large 135, db.r3.large 1000, db.r6g.large 1000,"
    "db.r5.xlarge 2000, db.r6i.2xlarge 3000, db.r4.4xlarge 4000, db.r7g.8xlarge 5000, db.r6g.12xlarge 6000,"
    "db.r6g.16xlarge 6000, db.r5.24xlarge 7000, db.r6i.32xlarge 7000, db.r8g.48xlarge 8000, db.x2g.large 2000",
    "postgres": "db-f1-micro 25, db-g1-small 50, db-custom-1-3840 100, db-custom-2-6144 200, db-custom-2-7424 200,"
    "db-custom-2-7680 400, db-custom-4-15360 500, db-custom-8-30720 600, db-n1-standard-16 800, db-n1-highmem-2 400,"
    "db-perf-optimized-N-2 500, db-perf-optimized-N-16 1000, B_Standard_B1ms 50, B_Standard_B2s 429,"
    "B_Standard_B2ms 859, GP_Standard_D2ds_v5 859, MO_Standard_E2ds_v4 1718, GP_Standard_D8s_v3 3437,"
    "B_Standard_B12ms 5000, alloydb 1000, supabase-micro 60, Supabase-2XL 380, neon-0.25 104, neon-1 419, neon-4 1678,"
    "neon-16 4000, neon-0.25-8 839, heroku-essential-1 20, heroku-premium-2 400, heroku-standard-5 500",
    "mysql": "db-f1-micro 250, db-n1-standard-1 4000, B_Standard_B1s 85, B_Standard_B1ms 171, B_Standard_B2s 341,"
    "GP_Standard_D2ds_v4 683, GP_Standard_D4ds_v4 1365, MO_Standard_E4ds_v4 2731, MO_Standard_E8ds_v4 5461",
}


def rows(table):
    return [(engine, row.split()[0], int(row.split()[1])) for engine, text in table.items() for row in text.split(",")]


@pytest.mark.parametrize(("engine", "name", "reading"), rows(READINGS))
def test_a_real_reading_lies_inside_the_range_and_near_its_low_end(engine, name, reading):
    low, high = ceiling_of(f"db.{name}", engine, None).max_connections.ends
    assert reading * 0.83 <= low <= reading <= high


@pytest.mark.parametrize(("engine", "name", "figure"), rows(EXACT))
def test_published_defaults_are_exact(engine, name, figure):
    assert ceiling_of(name, engine, None).max_connections.ends == (figure, figure)


@pytest.mark.parametrize(
    ("engine", "least", "most", "expected"),
    [
        ("aurora-postgresql", 1, 1, (189, 189)),
        ("aurora-postgresql", 0.5, 2, (400, 400)),
        ("aurora-postgresql", 0.5, 8, (1669, 1669)),
        ("aurora-postgresql", 1, 16, (3360, 3360)),
        ("aurora-postgresql", 0, 16, (2000, 2000)),
        ("aurora-postgresql", None, 16, (2000, 3360)),
        ("aurora-postgresql", 2, 256, (5000, 5000)),
        ("aurora-mysql", 0.5, 12, (1000, 1000)),
        ("aurora-mysql", 0.5, 256, (6000, 6000)),
    ],
)
def test_serverless_follows_the_largest_capacity(engine, least, most, expected):
    assert serverless_default(engine, least, most, None).ends == expected


@pytest.mark.parametrize(
    ("engine", "machine", "slots"),
    [
        (None, "", 3),
        ("postgres", "db-f1-micro", 3),
        ("postgres", "db.t4g.small", 9),
        ("aurora-postgresql", "", 9),
        ("PostgreSQL", "B_Standard_B1ms", 15),
        ("postgres", "neon-1", 7),
        ("aurora-mysql", "db.r6g.large", 0),
        ("mariadb", "", 0),
    ],
)
def test_reserved_slots(engine, machine, slots):
    assert reserved_slots(engine, machine).ends == (slots, slots)


@pytest.mark.parametrize("name", ["", "db.q9.large", "db.m5.micro", "db.r5.0xlarge", "db-custom-x", "supabase-huge"])
def test_an_unknown_machine_has_no_ceiling(name):
    assert ceiling_of(name, "postgres", None) is None


def test_a_class_without_an_engine_is_an_assumption():
    assert ceiling_of("db.t4g.small", None, None).max_connections.origin == "assumed"


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("{M/300}", 3),
        ("{M*3/4}", 768),
        (" least({M/2}, 600) ", 512),
        ("GREATEST({log(M/256)*45},{log(M/2048)*1000})", 90),
        ("SUM({M/4},-20)", 236),
    ],
)
def test_formulas(formula, value):
    assert evaluate(formula, {"M": 1024}) == value


@pytest.mark.parametrize(
    "formula", ["{m/2}", "{M/0}", "{M**M}", "{M-1}", "LEAST()", "{log(0)}", "open('x')", "{M", "1e999", "(" * 900, "\0"]
)
def test_anything_else_is_refused(formula):
    with pytest.raises(FormulaError):
        evaluate(formula, {"M": 1024})
