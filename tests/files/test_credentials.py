"""No command or format shows a credential, a control character or a runner command from a scanned file."""

import base64
import json
import re

import pytest
from support import commit, require, run, write
from support.inputs import CEILING, CHART, function, manifest, variable

from connguard.report.formats import FORMATS

SECRET = "hunter2"
URL = f"postgres://app:{SECRET}@db.internal/app"
COMMANDS = [
    *(("scan", "--verbose", "--format", name) for name in FORMATS),
    ("scan", "--base", "HEAD", "--format", "markdown"),
    ("explain", "api"),
    ("explain", "hook"),
    ("fix",),
]
OVER = manifest(replicas=400)
FROM_SECRET = OVER.replace("value: postgres://db.internal/app", "valueFrom: {secretKeyRef: {name: db, key: url}}")
SECRET_OBJECT = "---\napiVersion: v1\nkind: Secret\nmetadata: {name: db}\n"
VALUED = CHART | {"chart/values.yaml": f"url: {URL}\nauth: {{phrase: {SECRET}}}\n"}
DSNS = [
    URL,
    f"{URL}?pool_max_conns=9",
    f"postgres://app:{SECRET}/{SECRET}#{SECRET}?{SECRET}@{SECRET}@db.internal/app",
    f"postgres://app:123/{SECRET}@db.internal/app",
    f"postgres://app:a {SECRET}@db.internal/app",
    f"postgres://app:{SECRET}",
    f"jdbc:postgresql://db.internal/app?user=app&password=a@{SECRET}",
    f"app:{SECRET}@tcp(db.internal:3306)/app",
    f"host=db.internal dbname=app password='a host={SECRET}'",
    f'Host=db.internal;Database=app;Password="a;Host={SECRET}";Maximum Pool Size=9',
    json.dumps({"host": "db.internal", "password": SECRET, "engine": "postgres"}),
    f"host=db.internal dbname=app password='a;host={SECRET};dbname=b'",
    f'Host=db.internal;Database=app;Password="a;Host={SECRET}"',
    f"postgres://app:a@tcp({SECRET})/b@db.internal/app",
    f"jdbc:oracle:thin:app/{SECRET}@db.internal:1521/app",
]
REPOSITORIES = {
    **{f"dsn {at}": {"api.yaml": manifest("api", 400, json.dumps(dsn))} for at, dsn in enumerate(DSNS)},
    "as a size": {"api.yaml": manifest(replicas=URL) + variable("WEB_CONCURRENCY", SECRET)},
    "beside the size": {"api.yaml": OVER.replace("replicas: 400", f"replicas: 400  # password {SECRET}")},
    "next line": {"api.yaml": OVER + variable("DB_PASSWORD", SECRET)},
    "one line": {
        "api.json": '{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "api"}, "spec": {"replicas":'
        f' 400, "template": {{"spec": {{"containers": [{{"env": [{{"name": "DB_PASSWORD", "value": "{SECRET}"}},'
        ' {"name": "DB_POOL", "value": "5"}]}]}}}}'
    },
    "command": {"api.yaml": OVER + f"          command: [sh, -c, 'PGPASSWORD={SECRET} gunicorn -w 4 --key {SECRET}']"},
    "secret": {"api.yaml": f"{FROM_SECRET}{SECRET_OBJECT}data: {{url: {base64.b64encode(URL.encode()).decode()}}}"},
    "bare secret": {"api.yaml": f"{FROM_SECRET}{SECRET_OBJECT}stringData: {{url: '{URL}', password: {SECRET}}}"},
    "placeholder": {"api.yaml": manifest(replicas=f'{{{{ "{SECRET}" | len }}}}', url=f"${{URL:-{URL}}}")},
    **{
        f"broken yaml {at}": {"api.yaml": OVER + variable("DB_PASSWORD", text)}
        for at, text in enumerate([f"*{SECRET}", f"!{SECRET}!x y", f'"{SECRET}', f"@{SECRET}", f"{SECRET}: a: b"])
    },
    "tfvars": {"main.tf": 'variable "url" {}\n' + function(400, url="var.url"), "terraform.tfvars": f'url = "{URL}"'},
    "broken tfvars": {"main.tf": function(400), "terraform.tfvars": f'password = "{SECRET}" "{SECRET}"'},
    "function of it": {"main.tf": function(f'tonumber(lookup({{}}, "{SECRET}"))', url=f'bcrypt("{URL}")')},
    "key of a map": {"main.tf": function(400, f'for_each = toset(["{URL}"])', "each.key")},
    **{
        f"module {at}": {"main.tf": f'module "api" {{\n source = "{source}"\n database_url = "{URL}"\n}}'}
        for at, source in enumerate(
            [
                f"git::https://app:{SECRET}@127.0.0.1:1/m.git?ref=v1",
                f"git::https://app:a/{SECRET}@127.0.0.1:1/m.git",
                f"git::ssh://127.0.0.1:1/m.git?sshkey={SECRET}",
                f"app:{SECRET}@127.0.0.1:1/m.git",
            ]
        )
    },
    "terragrunt": {
        "terragrunt.hcl": f'terraform {{ source = "git::https://{SECRET}@127.0.0.1:1/m.git?token={SECRET}" }}\n'
        f'inputs = {{ database_url = "{URL}" }}'
    },
    "values": VALUED | {"chart/templates/api.yaml": manifest(replicas=400, url="{{ .Values.url }}")},
    "helm fail": VALUED | {"chart/templates/api.yaml": OVER + "{{ fail .Values.url }}"},
    "helm type": VALUED | {"chart/templates/api.yaml": OVER + "{{ range .Values.auth.phrase }}{{ end }}"},
    "remote base": {
        "kustomization.yaml": f"resources: ['https://a:b/{SECRET}@127.0.0.1:1/a?token={SECRET}']\n"
        "replicas: [{name: api, count: 3}]"
    },
    "literal": {
        "api.yaml": OVER,
        "kustomization.yaml": f"resources: [api.yaml]\nsecretGenerator: [{{name: a, literals: [{SECRET}]}}]",
    },
    "gcloud": {
        "deploy.sh": f"gcloud run deploy api --max-instances 400 --set-env-vars DB_POOL=5,DB_HOST=db,DB_PASS={SECRET}"
    },
    "config match": {"api.yaml": OVER, "connguard.yaml": f"databases: {{main: {{max_connections: '{URL}'}}}}"},
}


def everything_shown(root, files):
    commit(root)
    write(root, files)
    shown = {" ".join(command): run(root, *command, *CEILING).output for command in COMMANDS}
    shown["plain scan"] = run(root, "scan", "--verbose", "--format", "json").output
    shown["init"] = run(root, "init").output
    return shown | {path.name: path.read_text() for path in root.glob("connguard.yaml") if path.name not in files}


@pytest.fixture
def shown(tmp_path, monkeypatch):
    require("helm", "kustomize")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "repository").mkdir()
    return lambda files: everything_shown(tmp_path / "repository", files)


@pytest.mark.parametrize("name", REPOSITORIES)
def test_no_credential_is_shown(shown, tmp_path, name):
    leaks = {where: re.findall(f".*{SECRET}.*", text)[:1] for where, text in shown(REPOSITORIES[name]).items()}
    assert {where: lines for where, lines in leaks.items() if lines} == {}
    assert not any(SECRET.encode() in path.read_bytes() for path in tmp_path.glob("cache/connguard/*"))


HOSTILE = "api\x1b[2J\x07\x9b\u202e\r\n::stop-commands::x\n##[error]x ##vso[task.complete]"
QUOTED = json.dumps(HOSTILE)


@pytest.mark.parametrize(
    "files",
    [
        {"api.yaml": manifest(QUOTED, 400) + variable(json.dumps(f"{HOSTILE}_DB_POOL"), "x")},
        {f"{HOSTILE}/api.yaml": OVER, f"{HOSTILE}.tf": "broken {"},
        {"main.tf": function(400, f"for_each = toset([{QUOTED}])\nfunction_name = {QUOTED}")},
        {"api.yaml": OVER, "connguard.yaml": f"{QUOTED}: 1"},
        {"api.yaml": OVER.replace("replicas: 400", "replicas: 400  # \u202e ##[error]x")},
        {"main.tf": function("400 # \x1b[2J ##[error]x")},
        CHART | {"chart/templates/api.yaml": OVER + '{{ fail "\\x1b(0 \\n::stop-commands::x ##[error]x" }}'},
    ],
)
def test_no_control_character_or_runner_command_is_shown(shown, files):
    forbidden = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]|^\s*::stop-commands|##\w*\[", re.MULTILINE)
    assert {where: found[0] for where, text in shown(files).items() if (found := forbidden.search(text))} == {}
