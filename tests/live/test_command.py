import json
import subprocess
import sys

import pytest
from support import ends, named, run, write
from support.manifests import deployment, stream

from live import CONFIG, aws, live, said

LIBRARIES = {"kubernetes", "boto3", "botocore", "psycopg", "pymysql"}
EXPORT = """\
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  annotations:
    run.googleapis.com/ingress: all
  labels:
    cloud.googleapis.com/location: europe-west1
  name: checkout
  namespace: '123456789012'
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/maxScale: '30'
        run.googleapis.com/cloudsql-instances: shop:europe-west1:orders
    spec:
      containerConcurrency: 80
      containers:
      - env:
        - name: DB_POOL
          value: '5'
        - name: DATABASE_URL
          valueFrom:
            secretKeyRef:
              key: latest
              name: orders-url
        image: europe-docker.pkg.dev/shop/apps/checkout:41
      timeoutSeconds: 300
  traffic:
  - latestRevision: true
    percent: 100
"""


@pytest.fixture
def shop(tmp_path):
    return write(tmp_path, CONFIG | {"api.yaml": stream(deployment("api", 4))})


def in_new_process(root, *arguments, before=""):
    code = f"import atexit, sys; {before}\nfrom connguard.cli import main; main()"
    return subprocess.run([sys.executable, "-c", code, *arguments], cwd=root, capture_output=True, text=True)


@pytest.mark.parametrize("arguments", [["scan"], ["--help"]])
def test_a_plain_scan_imports_no_client_library(shop, arguments):
    done = in_new_process(shop, *arguments, before="atexit.register(lambda: print(*sys.modules, file=sys.stderr))")
    imported = set(done.stderr.split())
    assert done.returncode == 0 and "connguard.cli" in imported and not imported & LIBRARIES


@pytest.mark.parametrize("flag", ["--kubernetes", "--aws", "--sql=main=DSN"])
def test_without_the_extra_it_says_how_to_install_it(shop, flag):
    done = in_new_process(shop, "live", flag, before=f"sys.modules.update(dict.fromkeys({LIBRARIES}))")
    assert done.returncode == 2 and "connguard[live]" in done.stderr and "pip install" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "--kubernetes, --aws, --sql"),
        (["--region", "eu-west-1"], "without --aws"),
        (["--kubernetes", "--namespace", "a,b"], "Repeat the flag"),
        (["--sql", "main=postgres://app:hunter2@127.0.0.1/app"], "NAME=ENV_VAR"),
        (["--sql", "postgres://app:hunter2@127.0.0.1/app?sslmode=require"], "NAME=ENV_VAR"),
        (["--sql", "password=hunter2"], "empty or not set"),
        (["--sql", "mian=DSN"], "Choose from main"),
    ],
)
def test_a_wrong_call_exits_2_and_quotes_no_credential(shop, monkeypatch, arguments, message):
    monkeypatch.setenv("DSN", aws.closed_port().replace("http", "postgres"))
    done = run(shop, "live", *arguments)
    assert done.exit_code == 2 and message in done.stderr and "hunter2" not in done.output


def test_only_named_sources_are_contacted_and_one_failure_spares_the_others(shop, kube, account, monkeypatch):
    monkeypatch.setenv("DSN", aws.closed_port().replace("http", "postgres"))
    kube.apply(deployment("api", 400))
    assert (live(shop, "--sql", "main=DSN")["exit"], kube.requests, account.calls) == (3, [], [])
    scanned = live(shop, "--sql", "main=DSN", "--kubernetes")
    assert (scanned["exit"], len(said(scanned, "live-unread")), account.calls) == (1, 1, [])
    assert run(shop, "live", "--kubernetes", "--fail-on", "never").exit_code == 0


def test_a_cloud_run_export_is_scanned_from_standard_input(tmp_path):
    done = run(write(tmp_path, CONFIG), "scan", "-", "--format", "json", input=EXPORT)
    scanned = json.loads(done.stdout)
    assert (done.exit_code, ends(named(scanned, "database", "main")["peak"])) == (1, (300, 300))
    assert named(scanned, "workload", "checkout")["instances"]["source"] == {"file": "<stdin>", "line": 14}
