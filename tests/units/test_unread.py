import os
import subprocess

import pytest
from support import write
from support.layouts import APPLICATION, deployment, peaks, said, scan

from connguard.files import git
from connguard.files.names import UNLISTED

API = {"k8s/api.yaml": deployment()}
BICEP = "resource app 'Microsoft.App/containerApps@2024-03-01' = {\n  env: [{ name: '%s' }]\n}\n"


@pytest.mark.parametrize(
    "files",
    [
        {"infra/app.bicep": BICEP % "DATABASE_URL"},
        {"envs/app.jsonnet": "{ containers: [{ env: { DB_HOST: 'db' } }] }"},
        {"ops/cdk8s.yaml": "app: node main.js", "ops/main.js": "new Chart({ env: { PGHOST: host } })"},
        {"site.yml": "- tasks:\n  - docker_container: {image: app, env: {DB_HOST: db}}"},
        {"site.yml": "- tasks:\n  - community.docker.docker_container: {image: app, env: {DB_HOST: db}}"},
        {"ops/jobs.service": "[Service]\nEnvironment=PGHOST=db\nExecStart=/opt/jobs/run"},
        {"ops/deploy.sh": "docker run -d --restart always \\\n  -e DB_HOST=db shop/jobs"},
        {"firebase.json": '{"functions": {}}', "functions/package.json": '{"dependencies": {"pg": "8"}}'},
        {"fn/host.json": '{"extensionBundle": {}}', "fn/requirements.txt": "psycopg2"},
        {"admin/Capfile": "", "admin/config/database.yml": "production: {adapter: postgresql}"},
        {"railway.json": '{"deploy": {"numReplicas": 8}}'},
    ],
)
def test_a_kind_with_no_reader_is_a_gap_if_it_may_hold_a_client(tmp_path, files):
    report, path = scan(tmp_path, API | files), next(iter(files))
    assert (report["status"], path in said(report, "no-reader")) == ("incomplete", True)
    assert scan(tmp_path, {}, config=f"exclude: [{path}]")["status"] == "ok"


@pytest.mark.parametrize(
    ("path", "variable", "why"),
    [("infra/app.bicep", "REDIS_URL", "no sign of a database client"), ("dev/app.bicep", "DB_HOST", "development")],
)
def test_any_other_is_only_named(tmp_path, path, variable, why):
    report = scan(tmp_path, {**API, path: BICEP % variable})
    assert (report["status"], why in said(report, "no-reader")) == ("ok", True)


@pytest.mark.parametrize(
    ("folder", "files", "status"),
    [
        ("platform", {}, "incomplete"),
        ("billing/deploy", {"billing/Dockerfile": "FROM node"}, "incomplete"),
        ("platform", {"platform/README.md": "checked out"}, "ok"),
        ("themes/plain", {}, "ok"),
        ("billing/money", {"billing/Dockerfile": "FROM node"}, "ok"),
    ],
)
def test_an_absent_submodule(tmp_path, folder, files, status):
    modules = f'[submodule "one"]\n\tpath = {folder}\n\turl = ../one.git\n'
    assert scan(tmp_path, {**API, ".gitmodules": modules, **files})["status"] == status


@pytest.mark.parametrize(("path", "status"), [("apps/mail.yaml", "incomplete"), ("api/openapi.yaml", "ok")])
def test_a_file_left_in_git_lfs(tmp_path, path, status):
    assert scan(tmp_path, {**API, path: "version https://git-lfs.github.com/spec/v1\nsize 12\n"})["status"] == status


def test_a_dockerfile_in_utf_16(tmp_path):
    report = scan(tmp_path, {**API, "Dockerfile": "FROM node\nENV WEB_CONCURRENCY=8\n".encode("utf-16")})
    assert (report["status"], "UTF-16" in said(report, "unreadable-file")) == ("incomplete", True)


@pytest.mark.parametrize(
    ("command", "status"), [("kubectl scale deploy/api --replicas=9", "incomplete"), ("make", "ok")]
)
def test_a_broken_pipeline_is_a_gap_if_it_scales(tmp_path, command, status):
    assert scan(tmp_path, {**API, ".gitlab-ci.yml": f"ship: [\n  script: {command}\n"})["status"] == status


def test_a_folder_that_cannot_be_listed(tmp_path, monkeypatch):
    def scandir(path, listing=os.scandir):
        if str(path).endswith("closed"):
            raise PermissionError(13, "Permission denied", str(path))  # file modes do not stop root
        return listing(path)

    write(tmp_path, {"closed/mail.yaml": deployment("mail")})
    monkeypatch.setattr(os, "scandir", scandir)
    assert "closed could not be listed" in said(scan(tmp_path, API), "unreadable-file")


@pytest.mark.skipif(os.geteuid() == 0, reason="file modes do not stop root")
def test_git_tells_of_a_folder_that_it_cannot_list(tmp_path):
    write(tmp_path, {"closed/mail.yaml": "a: 1"})
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    (tmp_path / "closed").chmod(0)
    assert git.working_files(tmp_path) == [f"closed/{UNLISTED}"]


def test_a_service_for_vendors_is_no_vendored_code(tmp_path):
    files = {"services/vendor/app.yaml": deployment("shop"), "vendor/app.yaml": deployment("theirs")}
    assert peaks(scan(tmp_path, API | files)) == {"default": 20}


URL = "          env:\n            - {name: DATABASE_URL, valueFrom: {secretKeyRef: {name: db, key: url}}}\n"
SECRET = "          envFrom: [{secretRef: {name: all}}]\n"


@pytest.mark.parametrize(
    ("settings", "command", "size", "peak"),
    [
        (SECRET, "node db.js", "process.env.POOL ?? 8", (16, None)),
        (URL, "chamber exec api -- node db.js", "process.env.POOL ?? 8", (16, None)),
        (SECRET + URL, "node db.js", "process.env.POOL ?? 8", 16),
        (SECRET, "node db.js", "8", 16),
    ],
)
def test_a_fallback_under_an_unread_environment(tmp_path, settings, command, size, peak):
    files = {**APPLICATION, "api.yaml": deployment().partition("          env:")[0] + settings}
    files |= {"Dockerfile": f"FROM node\nCMD {command}", "db.js": APPLICATION["db.js"].replace("8", size)}
    assert peaks(scan(tmp_path, files)) == {"default": peak}


@pytest.mark.parametrize(
    "files",
    [
        {"k8s/jobs.yaml": "apiVersion: acme.io/v1\nkind: App\nspec:\n  image: jobs\n  env:\n    PGHOST: db\n"},
        {"main.tf": 'resource "scaleway_container" "jobs" {\n  environment_variables = { PGHOST = "db" }\n}\n'},
    ],
)
def test_a_platform_that_is_not_modelled_is_a_client_of_unknown_size(tmp_path, files):
    report = scan(tmp_path, API | files)
    assert (report["status"], bool(said(report, "unknown-instances"))) == ("incomplete", True)
