import pytest
from support import named, require
from support.layouts import chart, deployment, peaks, places, said, scan


def flux(spec, name="apps"):
    return f"apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: {name}}}\nspec:\n{spec}"


def release(spec, source="GitRepository"):
    head = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: shop}\nspec:\n"
    return f"{head}  chart: {{spec: {{chart: ./chart, sourceRef: {{kind: {source}, name: repo}}}}}}\n{spec}"


def application(source, name="shop"):
    return f"apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: {name}}}\nspec:\n{source}"


def test_flux_substitutes_for_each_cluster(tmp_path):
    files = {
        "apps/api.yaml": deployment(replicas="${COUNT}", pool="${POOL:=3}"),
        "clusters/prod/sync.yaml": flux("  path: ./clusters/prod", "flux-system"),
        "clusters/prod/apps.yaml": flux('  path: ./apps\n  postBuild: {substitute: {COUNT: "20"}}'),
        "clusters/dev/apps.yaml": flux(
            "  path: ./apps\n  postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}"
        ),
        "clusters/dev/vars.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: vars}\ndata: {COUNT: '2'}",
        "clusters/qa/apps.yaml": flux("  path: ./apps\n  postBuild: {substituteFrom: [{kind: Secret, name: vars}]}"),
    }
    scanned = scan(tmp_path, files)
    assert peaks(scanned) == {"prod": 60, "dev": 6, "qa": (1, None)}
    assert places(scanned, environment="prod")[0] == "clusters/prod/apps.yaml:6"


def test_flux_patches_and_namespace(tmp_path):
    require("kustomize")
    patch = (
        "  patches:\n  - target: {kind: Deployment}\n    patch: |\n      - {op: add, path: /spec/replicas, value: 9}\n"
    )
    files = {"apps/api.yaml": deployment(), "prod/apps.yaml": flux(f"  path: apps\n  targetNamespace: shop\n{patch}")}
    scanned = scan(tmp_path, files)
    assert peaks(scanned) == {"prod": 45}
    assert places(scanned, "shop/Deployment/api")[0] == "prod/apps.yaml:10"


def test_folders_that_deploy_each_other_are_counted_once(tmp_path):
    files = {"a/sync.yaml": flux("  path: b"), "b/sync.yaml": flux("  path: a"), "a/api.yaml": deployment()}
    files["b/job.yaml"] = deployment("job")
    assert peaks(scan(tmp_path, files)) == {"default": 20}


def test_a_helm_release_with_values_from_a_generator(tmp_path):
    require("helm", "kustomize")
    files = chart() | {
        "prod/kustomization.yaml": """
            resources: [release.yaml]
            configMapGenerator: [{name: sizes, files: [values.yaml], options: {disableNameSuffixHash: true}}]
        """,
        "prod/values.yaml": "replicas: 3\npool: 8\n",
        "prod/release.yaml": release("  valuesFrom: [{kind: ConfigMap, name: sizes}]\n  values: {replicas: 11}"),
    }
    scanned = scan(tmp_path, files)
    assert (scanned["status"], peaks(scanned)) == ("ok", {"prod": 88})
    assert places(scanned) == ("prod/release.yaml:7", "prod/values.yaml:2")


def test_values_that_are_not_in_the_repository_are_a_gap(tmp_path):
    require("helm")
    scanned = scan(tmp_path, chart() | {"prod.yaml": release("  valuesFrom: [{kind: ConfigMap, name: sizes}]")})
    assert "ConfigMap sizes" in said(scanned, "unread-values")


@pytest.mark.parametrize(("values", "is_client"), [("{replicas: 3}", False), ("{database: {host: db}}", True)])
def test_a_remote_release_is_a_client_by_its_values(tmp_path, values, is_client):
    scanned = scan(tmp_path, {"api.yaml": deployment(), "shop.yaml": release(f"  values: {values}", "HelmRepository")})
    assert scanned["status"] == ("incomplete" if is_client else "ok")
    assert bool(named(scanned, "workload", "shop")["connections"]) == is_client


def test_argo_applications_in_one_file_are_separate_environments(tmp_path):
    require("helm")
    prod = "  source: {path: chart, helm: {valueFiles: [../sizes/big.yaml], parameters: [{name: pool, value: '4'}]}}"
    dev = "  source:\n    path: chart\n    helm:\n      values: |\n        replicas: 1\n"
    files = chart() | {"sizes/big.yaml": "replicas: 30"}
    scanned = scan(
        tmp_path, files | {"apps.yaml": f"{application(prod, 'shop-prod')}\n---\n{application(dev, 'shop-dev')}"}
    )
    assert peaks(scanned) == {"prod": 120, "dev": 5}
    assert places(scanned, environment="prod") == ("sizes/big.yaml:1", "apps.yaml:5")
    assert places(scanned, environment="dev")[0] == "apps.yaml:15"


def test_a_remote_argo_chart_takes_values_from_the_repository(tmp_path):
    sources = "  sources: [{chart: forge, helm: {valueFiles: [$own/prod/values.yaml]}}, {ref: own}]"
    files = {
        "api.yaml": deployment(),
        "app.yaml": application(sources),
        "prod/values.yaml": "replicas: 3\ndatabase: {host: db}",
    }
    scanned = scan(tmp_path, files)
    assert named(scanned, "workload", "shop", "prod")["connections"]
    assert not said(scanned, "orphan-values")


def test_an_application_set(tmp_path):
    require("kustomize")
    text = """
        apiVersion: argoproj.io/v1alpha1
        kind: ApplicationSet
        metadata: {name: all}
        spec:
          generators:
            - matrix:
                generators:
                  - list: {elements: [{stage: prod, size: 12}, {stage: dev, size: 1}]}
                  - git: {directories: [{path: "apps/*"}]}
          template:
            metadata: {name: "{{path.basename}}-{{stage}}"}
            spec:
              source: {path: "{{path}}", kustomize: {replicas: [{name: api, count: "{{size}}"}]}}
    """
    files = {"set.yaml": text, "apps/api/kustomization.yaml": "resources: [a.yaml]", "apps/api/a.yaml": deployment()}
    scanned = scan(tmp_path, files)
    assert peaks(scanned) == {"prod": 60, "dev": 5}
    assert places(scanned, environment="prod")[0] == "set.yaml:8"


PUBLISHED = release("  values: {replicas: 8}", "HelmRepository").replace("./chart", "api")
FROM_OCI = """apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: shop}
spec: {chartRef: {kind: OCIRepository, name: ours}, values: {replicas: 8}}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: {name: ours}
spec: {url: "oci://registry.example/charts/api"}
"""


def application_set(generator="", patch=""):
    spec = f"  generators: [{{list: {{elements: [{{a: b}}], {generator}}}}}]\n  templatePatch: '{patch}'\n"
    return application(f"{spec}  template: {{spec: {{source: {{path: chart}}}}}}").replace("ion\n", "ionSet\n", 1)


@pytest.mark.parametrize(
    "deployer",
    [
        PUBLISHED,
        FROM_OCI,
        application("  source: {repoURL: registry.example, chart: api, helm: {valuesObject: {replicas: 8}}}"),
        application("  source: {path: chart, helm: {ignoreMissingValueFiles: true, valueFiles: ['sizes/*.yaml']}}"),
        application_set("template: {spec: {source: {helm: {valuesObject: {replicas: 8}}}}}"),
        release(
            "  postRenderers: [{kustomize: {patchesJson6902: [{target: {kind: Deployment, name: api},"
            " patch: [{op: replace, path: /spec/replicas, value: 8}]}]}}]"
        ),
        release(
            "  postRenderers: [{kustomize: {patchesStrategicMerge:"
            " [{apiVersion: apps/v1, kind: Deployment, metadata: {name: api}, spec: {replicas: 8}}]}}]"
        ),
    ],
)
def test_what_a_deployer_sets_reaches_the_local_chart(tmp_path, deployer):
    require("helm")
    require("kustomize")
    files = {**chart(), "chart/sizes/a.yaml": "replicas: 8\n", "prod/shop.yaml": deployer}
    assert peaks(scan(tmp_path, files)) == {"prod": 40}


def test_a_wrapper_is_not_the_published_chart_of_its_name(tmp_path):
    require("helm")
    wrapper = chart(extra="dependencies: [{name: api, version: 1.0.0, repository: 'https://charts.example'}]\n")
    assert peaks(scan(tmp_path, {**wrapper, "prod/shop.yaml": PUBLISHED})) == {"prod": 10}


@pytest.mark.parametrize(
    ("patch", "status"),
    [("spec: {source: {helm: {valuesObject: {replicas: 8}}}}", "incomplete"), ("spec: {syncPolicy: {}}", "ok")],
)
def test_a_template_patch_that_sizes_is_a_gap(tmp_path, patch, status):
    require("helm")
    assert scan(tmp_path, {**chart(), "prod/shop.yaml": application_set(patch=patch)})["status"] == status


def generated(generator, helm):
    template = f"{{metadata: {{name: 'shop-{{{{name}}}}'}}, spec: {{source: {{path: chart, helm: {helm}}}}}}}"
    return application(f"  generators: [{generator}]\n  template: {template}").replace("ion\n", "ionSet\n", 1)


def test_the_git_files_generator(tmp_path):
    require("helm")
    deployer = generated("{git: {files: [{path: 'apps/**/config.json'}]}}", "{valueFiles: ['/{{path}}/size.yaml']}")
    files = {"prod/set.yaml": deployer, "apps/a/config.json": '{"name": "a"}', "apps/a/size.yaml": "replicas: 8"}
    assert peaks(scan(tmp_path, {**chart(), **files})) == {"prod": 40}


@pytest.mark.parametrize(
    ("helm", "is_gap"),
    [
        ("{valueFiles: ['/clusters/{{name}}/api.yaml']}", True),
        ("{valuesObject: {replicas: 8}, valueFiles: ['values-{{name}}.yaml']}", True),
        ("{valuesObject: {cluster: '{{name}}'}}", False),
        ("{valueFiles: ['values-{{name}}.yaml']}", False),
    ],
)
def test_sizes_beside_a_parameter_that_is_not_known(tmp_path, helm, is_gap):
    require("helm")
    files = dict.fromkeys(("clusters/eu/api.yaml", "chart/values-eu.yaml"), "replicas: 8")
    scanned = scan(tmp_path, {**chart(), **files, "set.yaml": generated("{clusters: {}}", helm)})
    assert bool(said(scanned, "unread-values")) == is_gap


def test_values_come_from_the_releases_own_namespace(tmp_path):
    require("helm")
    settings = (
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: v, namespace: %s}\ndata: {values.yaml: 'replicas: %d'}"
    )
    shop = release("  valuesFrom: [{kind: ConfigMap, name: v}]").replace("{name: shop}", "{name: shop, namespace: b}")
    files = {"prod/all.yaml": "\n---\n".join((settings % ("a", 1), settings % ("b", 8), shop))}
    assert peaks(scan(tmp_path, {**chart(), **files})) == {"prod": 40}


def test_an_autoscaler_that_no_kustomization_includes_is_listed(tmp_path):
    require("kustomize")
    scaler = "apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata: {name: api}\nspec: {maxReplicas: 9}"
    files = {"kustomization.yaml": "resources: [api.yaml]", "api.yaml": deployment(), "hpa.yaml": scaler}
    assert "hpa.yaml" in said(scan(tmp_path, files), "left-out")


@pytest.mark.parametrize(
    ("name", "value", "status"),
    [("workers[0].replicas", 8, "incomplete"), ("env[0].name", "DB_POOL", "incomplete"), ("hosts[0]", "pool", "ok")],
)
def test_a_parameter_that_sizes_inside_a_list_is_a_gap(tmp_path, name, value, status):
    require("helm")
    deployer = application(f"  source: {{path: chart, helm: {{parameters: [{{name: '{name}', value: '{value}'}}]}}}}")
    assert scan(tmp_path, {**chart(), "shop.yaml": deployer})["status"] == status
