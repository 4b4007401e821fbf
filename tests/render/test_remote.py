"""Remote parts are fetched only when the command line allows it. The server is the test's own."""

import json
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from support import require, write
from support.layouts import archive, chart, deployment, peaks, scan


@pytest.fixture
def server(tmp_path):
    require("helm", "kustomize")
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            asked.append(self.path)

    entry = {"apiVersion": "v2", "name": "forge", "version": "1.0.0", "urls": ["forge-1.0.0.tgz"]}
    files = {
        "index.yaml": json.dumps({"apiVersion": "v1", "entries": {"forge": [entry]}}),
        "forge-1.0.0.tgz": archive(chart("forge", "forge")),
        "forge.yaml": deployment("forge", 6),
    }
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=write(tmp_path / "site", files))) as site:
        Thread(target=site.serve_forever).start()
        yield f"http://127.0.0.1:{site.server_port}", asked
        site.shutdown()


def base(url):
    return {"k/kustomization.yaml": f"resources: [{url}/forge.yaml]"}


def inflated(url):
    entry = f"{{name: forge, repo: '{url}', version: 1.0.0, valuesInline: {{replicas: 6}}}}"
    return {"k/kustomization.yaml": f"helmCharts: [{entry}]"}


def dependency(url):
    needs = f"dependencies: [{{name: forge, version: 1.0.0, repository: '{url}'}}]"
    files = chart(name="shop", extra=needs, values="replicas: 0\npool: 1\nforge: {replicas: 6}")
    return files | {"chart/values.schema.json": json.dumps({"$ref": f"{url}/schema.json"})}


@pytest.mark.parametrize("layout", [base, inflated, dependency])
def test_remote_parts(tmp_path, server, layout):
    url, asked = server
    files = {"api.yaml": deployment(), **layout(url)}
    assert peaks(scan(tmp_path / "repository", files)) == {"default": 10}
    assert not asked
    assert peaks(scan(tmp_path / "repository", files, "--allow-remote")) == {"default": 40}
