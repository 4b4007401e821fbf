"""Source that no folder name leads to, and files that a Dockerfile moves."""

import json

import pytest
from support import ends, named, report, write

UNKNOWN = (1, None)
PUSHES = {"ci/release.sh": "podman build -t $IMAGE $FOLDER\npodman push acme/kiosk"}


def service(folder, size, variable="DATABASE_URL", file="db.js"):
    code = f"const {{Pool}} = require('pg')\nnew Pool({{connectionString: process.env.{variable}, max: {size}}})"
    manifest = '{"dependencies": {"pg": "8"}}'
    return {f"{folder}/Dockerfile": "FROM node", f"{folder}/package.json": manifest, f"{folder}/{file}": code}


SITE = {"site/Dockerfile": "FROM node", "site/package.json": "{}", "site/a.js": "process.env.DATABASE_URL"}


@pytest.mark.parametrize(
    ("image", "more", "pool"),
    [
        ("${IMAGE}", {}, (8, 8)),
        ("acme/kiosk", PUSHES, (8, 8)),
        ("acme/kiosk-live", {"package.json": '{"name": "kiosk"}'}, (8, 8)),
        ("vendor/analytics", PUSHES, UNKNOWN),
        ("${IMAGE}", service("other", 3), UNKNOWN),
        ("${IMAGE}", service("other", 3, "REPORTS_URL"), (8, 8)),
        ("${MAIL_IMAGE}", service("mail-sender", 3), (3, 3)),
    ],
)
def test_the_one_project_that_fits(scan, image, more, pool):
    assert scan(files=service("server", 8) | SITE | more, image=image).pool == pool


def test_the_project_that_holds_the_script_that_is_started(scan):
    files = service("a", 3) | service("b", 8, file="jobs/drain.js")
    assert scan(files=files, image="${IMAGE}", command=["node", "jobs/drain.js"]).pool == (8, 8)


def test_projects_that_fit_alike_are_offered(scan):
    found = scan(files=service("a", 3) | service("b", 8), image="${IMAGE}")
    assert any("could be a or b" in finding["message"] for finding in found.report["findings"])


def test_a_workflows_matrix(scan):
    step = {"uses": "docker/build-push-action@v6", "with": {"context": "${{ matrix.at }}", "tags": "${{ matrix.as }}"}}
    job = {"strategy": {"matrix": {"include": [{"as": "till", "at": "a"}, {"as": "shop", "at": "b"}]}}, "steps": [step]}
    workflow = {".github/workflows/ci.yml": json.dumps({"jobs": {"images": job}})}
    assert scan(files=service("a", 3) | service("b", 8) | workflow).pool == (8, 8)


def test_a_build_config_in_a_template(scan):
    spec = {"source": {"contextDir": "${FOLDER}"}, "output": {"to": {"name": "shop:${TAG}"}}}
    parameters = [{"name": "FOLDER", "value": "b"}, {"name": "TAG"}]
    template = {"kind": "Template", "parameters": parameters, "objects": [{"kind": "BuildConfig", "spec": spec}]}
    assert scan(files=service("a", 3) | service("b", 8) | {"openshift/bc.json": json.dumps(template)}).pool == (8, 8)


@pytest.mark.parametrize(
    "placing",
    [
        "COPY ops/live.py gunicorn.conf.py",
        "COPY --chown=1 ops/live.py /srv/gunicorn.conf.py",
        "RUN true && cp -f ops/live.py gunicorn.conf.py && true",
    ],
)
def test_a_file_that_is_copied_into_place(scan, placing):
    dockerfile = f"FROM python\nWORKDIR /srv\nCOPY . .\n{placing}\nCMD gunicorn shop:app"
    files = {"Dockerfile": dockerfile, "gunicorn.conf.py": "workers = 2", "ops/live.py": "workers = 9"}
    assert scan({"DB_POOL": "1"}, files).opens == (9, 9)


@pytest.mark.parametrize(("folder", "why"), [("apps/wbe", "is not in the scanned files"), ("apps/site", "opens no")])
def test_a_declared_source_that_gives_no_size_says_why(scan, folder, why):
    files = service("apps/web", 8) | {"apps/site/package.json": "{}"}
    found = scan(files=files, config=f"workloads: {{shop: {{source: {folder}}}}}")
    assert found.pool == UNKNOWN
    assert any(f"{folder}, {why}" in finding["message"] for finding in found.report["findings"])


def test_infrastructure_code_that_sets_the_variables_is_not_their_reader(scan):
    names = "BASKET_TTL, COUPON_SALT, TAX_TABLE"
    files = {"infra/package.json": "{}", "infra/stack.js": f"require('aws-cdk-lib')\nconst env = {{{names}}}"}
    files |= service("server", 8) | {"server/env.js": f"const {{{names}}} = process.env"}
    assert scan(dict.fromkeys(names.split(", "), "1"), files, image="acme/kiosk").pool == (8, 8)


def test_a_sibling_package_that_the_dockerfile_installs(scan):
    files = {
        "apps/shop/Dockerfile": "FROM python\nCOPY . .\nRUN pip install -e ./libs/store[pg]\nCMD python main.py",
        "apps/shop/requirements.txt": "flask",
        "apps/shop/main.py": "import store",
        "libs/store/pyproject.toml": 'dependencies = ["asyncpg"]',
        "libs/store/store.py": "import asyncpg\npool = asyncpg.create_pool(max_size=13)",
    }
    assert scan(files=files).pool == (13, 13)


def test_the_project_that_a_script_zips(tmp_path):
    function = 'resource "aws_lambda_function" "mail" {\nfunction_name = "mail"\nfilename = "post-office.zip"\n}'
    script = "cd code/b\nmkdir out\ncd out\nzip -r9 ../../post-office.zip . -x ../../a"
    write(tmp_path, service("code/a", 3) | service("code/b", 8) | {"infra/main.tf": function, "pack.sh": script})
    (connection,) = named(report(tmp_path, "--max-connections", "99"), "workload", "mail")["connections"]
    assert ends(connection["pool"]) == (8, 8)


NAMES = ("BASKET_TTL", "COUPON_SALT", "TAX_TABLE")
READS = f"const {{{', '.join(NAMES)}}} = process.env"


def test_a_monorepos_scripts_are_no_rival_reader(scan):
    files = service("server", 8) | {"server/env.js": READS, "package.json": "{}", "scripts/check.js": READS}
    assert scan(dict.fromkeys(NAMES, "1"), files, image="acme/kiosk").pool == (8, 8)


def test_an_agent_that_is_given_the_applications_variables_is_not_built_from_it(scan):
    env = dict.fromkeys(NAMES, "1") | {"DATABASE_URL": "postgres://orders.internal/shop"}
    files = service("till", 8) | {"till/env.js": READS}
    assert scan(env, files, image="vendor/agent").pool == (8, 8)
    till = {"kind": "Pod", "apiVersion": "v1", "metadata": {"name": "till"}}
    till["spec"] = {"containers": [{"name": "till", "image": "acme/till"}]}
    assert scan(env, {"k8s/till.json": json.dumps(till)}, image="vendor/agent").pool == UNKNOWN
    assert scan(env, image="acme/till-jobs").pool == (8, 8)


@pytest.mark.parametrize(
    ("readme", "pool"),
    [
        ("# kiosk\n", (8, 8)),
        ("# The till\n\n    git clone git@example.test:acme/kiosk.git\n", (8, 8)),
        ("![CI](https://github.com/acme/kiosk/actions/workflows/ci.yml/badge.svg)", (8, 8)),
        ("# till\n\nIt is deployed beside kiosk.", UNKNOWN),
    ],
)
def test_an_image_that_is_named_for_the_repository(scan, readme, pool):
    assert scan(files=service("server", 8) | {"README.md": readme}, image="acme/kiosk-ee").pool == pool


def test_the_working_variables_of_a_start_script_are_no_settings(scan):
    files = service("shop", 8) | {"shop/run.sh": 'hook_url_sql="$(quote "$HOOK")"\nexec node db.js'}
    assert len(scan(files=files, command=["./run.sh"]).connections) == 1


def test_the_products_name_in_every_image_and_project_tells_nothing(scan):
    files = service("reports", 8) | service("api", 3) | {"api/package.json": '{"name": "kiosk-api"}'}
    web = {"name": "b", "image": "acme/kiosk-web"}
    assert scan(files=files, image="acme/kiosk-reports", beside=[web]).pool == (8, 8)


def test_an_image_has_the_source_that_another_workload_shows(scan):
    till = {"kind": "Pod", "apiVersion": "v1", "metadata": {"name": "till"}}
    till["spec"] = {"containers": [{"name": "till", "image": "acme/kiosk"}]}
    files = service("till", 8, "OTHER_URL") | service("b", 3, "OTHER_URL") | {"k8s/till.json": json.dumps(till)}
    assert scan(files=files, image="acme/kiosk").pool == (8, 8)
