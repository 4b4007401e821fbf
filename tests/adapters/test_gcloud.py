import pytest

ENV = "--set-env-vars DB_HOST=10.0.0.3,DB_POOL_MAX=5"
DEPLOY = f"gcloud run deploy api {ENV}"


@pytest.mark.parametrize(
    ("script", "instances"),
    [
        (f"{DEPLOY} --max-instances 8", (8, 8)),
        (f"{DEPLOY} --max-instances='8' --max=3", (3, 3)),
        (f"{DEPLOY} --max-instances default", (100, 100)),
        (f"{DEPLOY} --max-instances 8 --scaling=20", (20, 20)),
        (f"{DEPLOY} --max-instances 8 --regions=europe-west1,us-east1", (16, 16)),
        (DEPLOY, (1, None)),
        (f"gcloud --quiet --project shop beta run deploy --allow-unauthenticated api {ENV} --max-instances 8", (8, 8)),
        (f'MAX=8\n{DEPLOY} --max-instances "${{MAX}}"', (8, 8)),
        (f'MAX="${{MAX:-8}}"\n{DEPLOY} --max-instances $MAX', (1, None)),
        (f"{DEPLOY} --max-instances $(cat limit)", (1, None)),
        (f'if [ "$1" = prod ]; then MAX=30; else MAX=2; fi\n{DEPLOY} --max-instances $MAX', (2, 30)),
        (f"MAX=2\ncase $1 in prod) MAX=30;; esac\n{DEPLOY} --max-instances $MAX", (2, 30)),
        (f'FLAGS="--cpu 1 --max-instances 8"\n{DEPLOY} $FLAGS', (8, 8)),
        (f'FLAGS=(--cpu 1)\nFLAGS+=(--max-instances 8)\n{DEPLOY} "${{FLAGS[@]}}"', (8, 8)),
        (f'FLAGS=(--max-instances 8)\n[ -n "$1" ] && FLAGS+=(--max-instances 80)\n{DEPLOY} "${{FLAGS[@]}}"', (1, None)),
        (f'ship() {{\n  gcloud run deploy "$1" {ENV} --max-instances "$2"\n}}\nship api 8\nship web 3', (8, 8)),
        (f"for name in api web; do gcloud run deploy $name {ENV} --max-instances 8; done", (8, 8)),
        (f"URL=$({DEPLOY} --max-instances 8 --format 'value(status.url)')", (8, 8)),
        (f"{DEPLOY}\ngcloud run services update api --max-instances 8", (8, 8)),
        (f"# {DEPLOY} --max-instances 99\necho {DEPLOY} --max-instances 99\n{DEPLOY} --max-instances 8", (8, 8)),
        (f"gcloud run jobs deploy api {ENV} --tasks 9 --parallelism 4", (4, 4)),
        (f"gcloud run jobs create api {ENV}", (1, 1)),
        (f"gcloud functions deploy api --gen2 {ENV} --max-instances 8", (8, 8)),
    ],
)
def test_script(scan, script, instances):
    scanned = scan({"deploy.sh": script + "\n"})
    assert (scanned.instances("api"), scanned.pool("api")) == (instances, (5, 5))


@pytest.mark.parametrize(
    "flags",
    [
        "--set-env-vars '^@^TAGS=a,b@DB_HOST=10.0.0.3@DB_POOL_MAX=5'",
        '--update-env-vars "DB_HOST=$HOST" --update-env-vars DB_POOL_MAX=5',
        "--set-secrets DATABASE_URL=db-url:latest --set-env-vars=DB_POOL_MAX=5",
        "--env-vars-file env.yaml",
        '--set-env-vars "DB_POOL_MAX=5${HOST:+,DB_HOST=$HOST}"',
        '--set-env-vars "DB_HOST=10.0.0.3,\\\nDB_POOL_MAX=5"',
    ],
)
def test_variables(scan, flags):
    files = {"deploy.sh": f"gcloud run deploy api {flags}\n", "env.yaml": "DB_HOST: 10.0.0.3\nDB_POOL_MAX: '5'\n"}
    assert scan(files).pool("api") == (5, 5)


WORKFLOW = ".github/workflows/ship.yml"
JOB = "env:\n  MOST: 8\njobs:\n  ship:\n    runs-on: ubuntu-latest\n"
BUILD = "steps:\n  - name: gcr.io/cloud-builders/gcloud\n"
PLACES = {
    "workflow variable": (WORKFLOW, f"{JOB}    steps:\n      - run: {DEPLOY} --max-instances ${{{{ env.MOST }}}}\n", 2),
    "folded script": (
        WORKFLOW,
        f"{JOB}    steps:\n      - run: >-\n          {DEPLOY}\n          --image=${{{{ vars.IMAGE }}}}\n"
        "          --max-instances=8\n",
        10,
    ),
    "matrix": (
        WORKFLOW,
        f"{JOB}    strategy:\n      matrix:\n        include:\n          - {{name: web, most: 2}}\n"
        "          - {name: api, most: 8}\n    steps:\n"
        f"      - run: gcloud run deploy ${{{{ matrix.name }}}} {ENV} --max-instances ${{{{ matrix.most }}}}\n",
        10,
    ),
    "action": (
        WORKFLOW,
        f"{JOB}    steps:\n      - uses: google-github-actions/deploy-cloudrun@v3\n        with:\n"
        "          service: api\n          env_vars: |-\n            DB_HOST=10.0.0.3\n            DB_POOL_MAX=5\n"
        "          flags: |\n            --cpu=1\n            --max-instances=8\n",
        15,
    ),
    "Cloud Build arguments": (
        "cloudbuild.yaml",
        f"{BUILD}    args: [run, deploy, api, '{ENV.replace(' ', '=')}', --max-instances, '${{_MOST}}']\n"
        "substitutions:\n  _MOST: '8'\n",
        5,
    ),
    "Cloud Build script": (
        "cloudbuild.yaml",
        f"{BUILD}    entrypoint: bash\n    args:\n      - -c\n      - |\n        MOST=8\n"
        f"        {DEPLOY} --max-instances=$$MOST\n",
        7,
    ),
    "GitLab": (".gitlab-ci.yml", f"ship:\n  script:\n    - export MOST=8\n    - {DEPLOY} --max-instances $MOST\n", 3),
    "Makefile": (
        "Makefile",
        f"NAME := api\nMOST = 8\n\nship:\n\t@gcloud run deploy $(NAME) {ENV} \\\n\t--max $(MOST)\n",
        2,
    ),
}


@pytest.mark.parametrize("case", PLACES)
def test_the_number_is_cited_where_it_is_written(scan, case):
    path, text, line = PLACES[case]
    scanned = scan({path: text})
    assert (scanned.instances("api"), scanned.pool("api"), scanned.place("api")) == ((8, 8), (5, 5), f"{path}:{line}")


@pytest.mark.parametrize(("flags", "instances"), [("", 4), ("--max-instances 9", 9)])
def test_shipping_an_image_to_a_terraform_service_adds_no_workload(scan, flags, instances):
    service = """
        resource "google_cloud_run_v2_service" "api" {
          name = "api"
          template {
            scaling { max_instance_count = 4 }
          }
        }
    """
    scanned = scan({"main.tf": service, "deploy.sh": f"gcloud run deploy api --image shop/api {flags}\n"})
    assert (scanned.names, scanned.instances("api")) == (["api"], (instances, instances))


def test_a_loop_over_unknown_names_has_an_unknown_count(scan):
    script = f"for name in $(cat tenants); do gcloud run deploy shop-$name {ENV} --max-instances 8; done\n"
    assert scan({"deploy.sh": script}).instances("shop") == (8, None)


def test_a_broken_command_is_a_gap(scan):
    assert "unreadable-file" in scan({"deploy.sh": f'{DEPLOY} --image "shop\n'}).rules


def test_a_substitution_that_the_caller_overrides(scan):
    path, text, _ = PLACES["Cloud Build arguments"]
    scanned = scan({path: text, "release.sh": "gcloud builds submit --substitutions=_TAG=v1,_MOST=40\n"})
    assert scanned.instances("api") == (8, 40)


def test_a_substitutions_default_decides_no_condition(scan):
    build = """
        substitutions: {_STAGE: dev}
        steps:
          - name: gcr.io/cloud-builders/gcloud
            entrypoint: bash
            args:
              - -c
              - |
                if [ "${_STAGE}" = prod ]; then MOST=20; else MOST=2; fi
                gcloud run deploy api --max-instances $$MOST --set-env-vars DB_HOST=db.internal
    """
    assert scan({"cloudbuild.yaml": build}).instances("api") == (2, 20)


def test_a_script_that_is_searched_for_terraform_variables_still_deploys(scan):
    main = """
        variable "most" { default = 4 }
        resource "google_cloud_run_v2_service" "web" {
          name = "web"
          template {
            scaling { max_instance_count = var.most }
          }
        }
    """
    assert scan({"main.tf": main, "deploy.sh": f"{DEPLOY} --max-instances 8\n"}).instances("api") == (8, 8)


@pytest.mark.parametrize(("other", "instances"), [(8, (8, 8)), (2, (2, 8))])
def test_an_output_of_an_earlier_job(scan, other, instances):
    workflow = f"""
        jobs:
          size:
            outputs: {{most: "${{{{ steps.pick.outputs.most }}}}"}}
            steps:
              - id: pick
                run: |
                  if [ "$REF" = main ]; then echo "most=8" >> "$GITHUB_OUTPUT"
                  else echo most={other} >> $GITHUB_OUTPUT; fi
          ship:
            needs: size
            steps:
              - run: echo "MOST=${{{{ needs.size.outputs.most }}}}" >> $GITHUB_ENV
              - run: {DEPLOY} --max-instances $MOST
    """
    assert scan({WORKFLOW: workflow}).instances("api") == instances


def test_one_service_in_two_files_counts_once(scan):
    script = f"if [ $1 ]; then NAME=api; else NAME=api-next; fi\ngcloud run deploy $NAME {ENV} --max-instances 9\n"
    scanned = scan({"Makefile": f"ship:\n\t{DEPLOY} --max-instances 8\n", "ops/ship.sh": script})
    assert (scanned.names, scanned.instances("api")) == (["api"], (9, 9))


def test_a_script_beside_one_for_staging_is_for_production(scan):
    files = {"ship.sh": f"{DEPLOY} --max-instances 8\n", "ship-staging.sh": f"gcloud run deploy next {ENV} --max 1\n"}
    found = scan(files).result["environments"]
    assert {each["name"]: [one["name"] for one in each["workloads"]] for each in found} == {
        "prod": ["api"],
        "staging": ["next"],
    }
