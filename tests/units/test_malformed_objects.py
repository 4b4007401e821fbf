"""Any value in a kustomization, a chart or a Flux or Argo CD object may have any shape."""

import copy
import json
import random

from support import write
from support.layouts import chart, deployment

from connguard.config import Config
from connguard.files.listing import open_tree
from connguard.model.request import Request
from connguard.render import programs
from connguard.units import read_environments

ODD = [
    None,
    "",
    0,
    -1,
    1.5,
    True,
    "x",
    "..",
    "/",
    "*",
    "[",
    "a\nb: [",
    "\0",
    "${X}",
    "{{ x }}",
    [],
    {},
    [[]],
    [None],
    {"": {}},
]
PATCH = {"target": {"kind": "Deployment", "name": "api"}, "patch": "- {op: add, path: /spec/replicas, value: 3}\n"}
HELM = {"valueFiles": ["values.yaml"], "values": "pool: 2\n", "parameters": [{"name": "a.b", "value": "1"}]}


def thing(api, kind, spec):
    return {"apiVersion": f"{api}/v1", "kind": kind, "metadata": {"name": "a"}, "spec": spec}


DOCUMENTS = {
    "app/kustomization.yaml": {
        "resources": ["api.yaml", "https://git.example/base"],
        "patches": [PATCH, {"path": "api.yaml"}],
        "replicas": [{"name": "other", "count": 2}],
        "transformers": ["api.yaml"],
        "secretGenerator": [{"name": "a", "behavior": "merge", "literals": ["A=1"], "files": ["a=api.yaml"]}],
        "helmGlobals": {"chartHome": ".."},
        "helmCharts": [{"name": "chart", "valuesInline": {"pool": 2}, "valuesFile": "../chart/values.yaml"}],
    },
    "chart/Chart.yaml": {
        "name": "api",
        "dependencies": [{"name": "b", "alias": "c", "repository": "file://../b", "condition": "c.on", "tags": ["t"]}],
    },
    "flux.yaml": thing(
        "kustomize.toolkit.fluxcd.io",
        "Kustomization",
        {"path": "app", "patches": [PATCH], "components": ["."], "postBuild": {"substituteFrom": [{"name": "a"}]}},
    ),
    "release.yaml": thing(
        "helm.toolkit.fluxcd.io",
        "HelmRelease",
        {
            "chart": {"spec": {"chart": "chart", "valuesFiles": ["chart/values.yaml"]}},
            "values": {"pool": 3},
            "valuesFrom": [{"kind": "Secret", "name": "a"}, {"kind": "Secret", "name": "a", "targetPath": "a.b"}],
            "postRenderers": [{"kustomize": {"patches": [PATCH]}}],
        },
    ),
    "secret.yaml": {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": "a"},
        "data": {"values.yaml": "YTogMQ=="},
    },
    "set.yaml": thing(
        "argoproj.io",
        "ApplicationSet",
        {
            "generators": [{"list": {"elements": [{"path": "chart"}]}}, {"git": {"directories": [{"path": "ch*"}]}}],
            "template": {"spec": {"sources": [{"path": "{{path}}", "helm": HELM}, {"path": "app"}]}},
        },
    ),
}


def slots(data):
    for key, item in data.items() if isinstance(data, dict) else enumerate(data):
        yield data, key
        if isinstance(item, dict | list):
            yield from slots(item)


def test_no_shape_raises_or_hides_a_neighbour(tmp_path, monkeypatch):
    monkeypatch.setattr(programs, "find", lambda *spellings: ["renderer"])
    monkeypatch.setattr(programs, "run", lambda *arguments: deployment())
    write(tmp_path, {**chart(), **chart("b", "b"), "app/api.yaml": deployment(), "other/job.yaml": deployment("job")})
    chance = random.Random(3)
    for _ in range(60):
        documents = copy.deepcopy(DOCUMENTS)
        for holder, key in chance.sample(list(slots(documents)), 5):
            holder[key] = chance.choice(ODD)
        tree, paths = open_tree(
            [write(tmp_path, {name: json.dumps(data) for name, data in documents.items()})], tmp_path
        )
        environments, _ = read_environments(tree, Config(tree), Request(tuple(paths)))
        assert any(unit.label == "other/job.yaml" for environment in environments for unit in environment.units)
