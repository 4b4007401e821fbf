"""What the terminal says on a first run, and whether its config lines do what they promise."""

import re
from textwrap import dedent

import pytest
from support import commit, ends, report, rules, run, write
from support.databases import deployment as pod
from support.databases import manifests
from support.layouts import deployment, function, peaks, said, scan
from support.manifests import container, resource, stream
from support.manifests import pod as pod_of

WORKERS, SERVER = {"THUMBNAIL_WORKERS": 3}, ["gunicorn", "-c", "elsewhere.py", "app:app"]
UNSIZED = deployment().partition("            - name: DB_POOL")[0]


def unsized(name, secret="db"):
    return UNSIZED.replace("name: api", f"name: {name}").replace("name: db,", f"name: {secret},")


def printed_config(root):
    text = run(root, "scan", "--verbose").stdout
    assert text.count("connguard.yaml") == 1
    return dedent(text.partition("connguard.yaml\n")[2].partition("\n\n")[0])


def test_the_printed_config_is_one_document_that_closes_every_gap(tmp_path):
    files = {f"{name}/{app}.yaml": unsized(app) for name in ("prod", "staging") for app in ("api", "job")}
    files["prod/job.yaml"] = files["prod/job.yaml"].replace("replicas: 2", "replicas: $JOBS")
    config = printed_config(write(tmp_path, files))
    assert config.splitlines() == [
        "environments:",
        '  prod: {databases: {db: {max_connections: N, match: ["secret:db"]}}}',
        '  staging: {databases: {db: {max_connections: N, match: ["secret:db"]}}}',
        "workloads:",
        "  api: {pool: N, processes: N}",
        "  job: {pool: N, processes: N, instances: N}",
    ]
    filled = re.sub(r"\bN\b", "3", config.replace("max_connections: N", "max_connections: 100"))
    scanned = report(write(tmp_path, {"connguard.yaml": filled}))
    assert (scanned["status"], peaks(scanned)) == ("ok", {"prod": 45, "staging": 45})


def test_each_kind_of_gap_is_told_once_and_not_again_as_an_assumption(tmp_path):
    files = {f"{name}/api.yaml": unsized("api", f"{name}-db") for name in ("prod", "staging", "dev")}
    text = run(write(tmp_path, files), "scan").stdout
    assert (text.count("  • "), text.count("  workload  ")) == (2, 1)


def test_globs_cover_crowds_and_nothing_that_is_known(tmp_path):
    names = [f"{group}-{letter}" for group in ("shop", "mail") for letter in "abcd"]
    files = {f"{name}.yaml": unsized(name) for name in names} | {"known.yaml": deployment("mail-known")}
    keys = re.findall(r"^  (\S+): \{pool", printed_config(write(tmp_path, files)), re.MULTILINE)
    assert keys == ["mail-a", "mail-b", "mail-c", "mail-d", '"shop-*"']


def test_namesakes_in_one_environment_get_a_line_each(tmp_path):
    files = {f"{name}/main.tf": function("var.url") for name in ("api", "auth")}
    assert "*" not in printed_config(write(tmp_path, files))


def test_two_secrets_may_be_one_server(tmp_path):
    assert "one server" not in run(write(tmp_path, {"a.yaml": unsized("a", "first")}), "scan").stdout
    text = run(write(tmp_path, {"b.yaml": unsized("b", "second")}), "scan").stdout
    assert "are one server" in " ".join(text.split())


def test_an_estimated_ceiling_is_asked_for_only_when_the_verdict_turns_on_it(tmp_path):
    def asked(concurrency):
        database = 'resource "aws_db_instance" "a" {\n engine = "postgres"\n instance_class = "db.t3.small"\n}\n'
        return rules(report(write(tmp_path, {"main.tf": database + function(concurrency=concurrency)})))

    assert "unknown-ceiling" in asked(150)
    assert "unknown-ceiling" not in asked("var.limit")


def test_nothing_is_asked_about_a_workload_that_is_scaled_to_zero(tmp_path):
    files = {"a.yaml": deployment(), "b.yaml": unsized("b").replace("replicas: 2", "replicas: 0")}
    assert "unknown-pool" not in rules(report(write(tmp_path, files)))


def test_an_unread_module_is_one_question(tmp_path):
    module = 'module "api" {\n source = "acme/service/aws"\n env = { DB_HOST = "db.internal" }\n}\n'
    assert "  api: {instances: N, pool: N, processes: N}" in printed_config(write(tmp_path, {"main.tf": module}))
    assert "unknown-pool" not in rules(report(tmp_path))


@pytest.mark.parametrize(
    ("entry", "hint"),
    [
        (
            "workloads: {api: {database: mian}}",
            "workloads.api: no database or pooler is called mian. Did you mean main?",
        ),
        ("workloads: {api: {pool: {mian: 5}}}", "Did you mean main?"),
        ("workloads: {api: {database: [main, ledger]}}", "is called ledger. The names are: main."),
        ("poolers: {front: {database: man, match: pgb, server_connections: 5}}", "poolers.front: no database or"),
    ],
)
def test_a_database_that_nothing_is_called(tmp_path, entry, hint):
    scanned = scan(tmp_path, {"api.yaml": deployment()}, config=entry)
    (finding,) = [each for each in scanned["findings"] if each["rule"] == "unknown-database"]
    assert (scanned["status"], finding["file"], finding["line"]) == ("incomplete", "connguard.yaml", 2)
    assert hint in finding["message"]
    assert not said(scanned, "unknown-ceiling")


def test_a_wildcard_for_a_secret_names_no_database(tmp_path):
    scanned = report(write(tmp_path, {"api.yaml": unsized("api", "'*'")}))
    assert [each["name"] for each in scanned["environments"][0]["databases"]] == ["database"]


def test_a_config_that_git_ignores_is_read(tmp_path):
    commit(tmp_path, {"api.yml": deployment(), ".gitignore": "*.yaml"})
    assert scan(tmp_path, {})["status"] == "ok"
    assert report(tmp_path, "--base", "HEAD")["status"] == "ok"


def test_the_printed_matches_leave_each_client_where_it_was(tmp_path):
    both = unsized("a").partition("          env:")[0] + (
        "          env: [{name: DB_POOL, value: '5'}]\n"
        "          envFrom: [{secretRef: {name: %s}}, {secretRef: {name: %s}}]\n"
    )
    files = {
        "a.yaml": both % ("one-db", "two-db"),
        "b.yaml": both.replace("name: a}", "name: b}") % ("two-db", "one-db"),
    }
    config = printed_config(write(tmp_path, files)).replace(": N", ": 100")
    scanned = report(write(tmp_path, {"connguard.yaml": config}))
    assert [ends(each["peak"]) for each in scanned["environments"][0]["databases"]] == [(10, 10), (10, 10)]


def test_a_choice_of_database_is_named_and_asked_in_each_environment(tmp_path):
    server = 'resource "aws_db_instance" "%s" {\n identifier = "%s"\n instance_class = "db.m5.large"\n}\n'
    files = {
        f"{env}/main.tf": function(concurrency=900) + server % ("a", f"a-{env}") + server % ("b", f"b-{env}")
        for env in ("prod", "dev")
    }
    assert "any of a-prod, b-prod" in said(report(write(tmp_path, files)), "unknown-database")
    assert printed_config(tmp_path).count("\n    workloads: {api: {database: <name>}}") == 2


def test_a_host_that_leads_nowhere_may_be_a_server_without_clients(tmp_path):
    files = {"db.yaml": manifests(pod("pg", "postgres:16")), "api.yaml": deployment()}
    assert "If it is really pg, which has no client" in said(report(write(tmp_path, files)), "unknown-ceiling")


@pytest.mark.parametrize(("file", "is_offered"), [("values-prod.yaml", False), ("dev/broken.yaml", True)])
def test_production_is_never_offered_for_exclusion(tmp_path, file, is_offered):
    files = {"prod/api.yaml": deployment(), file: "kind: Deployment\nspec: {replicas: [\n"}
    (finding,) = [each for each in scan(tmp_path, files)["findings"] if each["file"] == file]
    assert ("exclude" in f"{finding['message']}{finding['closed_by']}") is is_offered


def test_a_lower_environment_can_be_left_out(tmp_path):
    files = {"prod/api.yaml": deployment(), "dev/api.yaml": unsized("api")}
    text = run(write(tmp_path, files), "scan", "--max-connections", "200").stdout
    assert 'answer exclude: ["dev"]' in " ".join(text.split())
    assert "exclude" not in run(write(tmp_path, {"prod/api.yaml": unsized("api")}), "scan").stdout


@pytest.mark.parametrize(
    ("written", "shown"),
    [("${NAME}", "billing"), ("api-${ENV}", "api"), ("${APP}-worker", "worker"), ("api-", "api"), ("api-v2", "api-v2")],
)
def test_a_name_is_one_that_its_owner_knows_and_the_config_takes_both(tmp_path, written, shown):
    files = {"billing/deployment.yaml": unsized(f'"{written}"')}
    for key in (written, shown):
        scanned = scan(tmp_path, files, config=f'workloads: {{"{key}": {{pool: 3}}}}')
        assert (scanned["status"], scanned["environments"][0]["workloads"][0]["name"]) == ("ok", shown)


def test_init_starts_with_production_takes_none_and_ends_in_a_verdict(tmp_path):
    files = {"dev/api.yaml": deployment(), "prod/api.yaml": deployment(), "prod/proxy.yaml": unsized("proxy")}
    done = run(write(tmp_path, files), "init", "--ask", input="200\nnone\n50\n")
    assert done.stdout.index("prod · db") < done.stdout.index("pool for proxy") < done.stdout.index("dev · db")
    assert "prod   OK   peak 10, budget 149" in done.stdout and report(tmp_path)["status"] == "ok"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("exclude:\n- old  # gone\n", 'exclude:\n- old  # gone\n- "bad.yaml"\n'),
        ("exclude: [old]\n", 'exclude: [old, "bad.yaml"]\n'),
    ],
)
def test_init_adds_its_answers_to_a_config_that_is_there(tmp_path, before, after):
    known = "# ours\ndatabases: {main: {max_connections: 200}}\n"
    files = {"api.yaml": unsized("api"), "bad.yaml": "kind: Deployment\nspec: [\n", "connguard.yaml": known + before}
    done = run(write(tmp_path, files), "init", "--ask", input="y\n4\n2\n")
    assert "default   OK   peak 16" in done.stdout
    assert (
        tmp_path / "connguard.yaml"
    ).read_text() == f"{known}{after}workloads:\n  api:\n    pool: 4\n    processes: 2\n"


@pytest.mark.parametrize("reply", ["", "3"])
def test_a_pointer_is_offered_before_a_copy(tmp_path, reply):
    api = resource("Deployment", "api", "apps/v1", spec={"template": pod_of(container(env=WORKERS, command=SERVER))})
    write(tmp_path, {"api.yaml": stream(api), "connguard.yaml": "databases: {main: {max_connections: 200}}\n"})
    assert 'processes: {env: "THUMBNAIL_WORKERS"}' in run(tmp_path, "scan").stdout
    assert run(tmp_path, "init", "--ask", input=f"{reply}\n").exit_code == 0
    assert report(tmp_path)["status"] == "ok"
    assert ("THUMBNAIL_WORKERS" in (tmp_path / "connguard.yaml").read_text()) is (reply == "")
