"""An image that is built from a monorepo's root runs one of its projects."""

import json

import pytest


def project(folder, size):
    code = f"const {{Pool}} = require('pg')\nmodule.exports = new Pool({{max: {size}}})"
    return {f"{folder}/package.json": '{"dependencies": {"pg": "8"}}', f"{folder}/main.js": code}


WORKSPACE = {"package.json": '{"workspaces": ["apps/*"]}'} | project("apps/a", 3) | project("apps/b", 8)
WHOLE = "FROM node AS base\nWORKDIR /app\nCOPY . .\n"
STAGES = f"{WHOLE}FROM base AS two\nCMD node apps/b/main.js\nFROM base AS one\nCMD node apps/a/main.js"


@pytest.mark.parametrize(
    "rest",
    [
        'CMD ["node", "apps/b/main.js"]',
        "WORKDIR /app/apps/b\nCMD npm start",
        "FROM node\nWORKDIR /srv\nCOPY --from=base /app/apps/b/dist ./dist\nCMD node dist/main.js",
        "FROM node\nWORKDIR /srv\nCOPY --from=0 /app/apps/b .\nCMD yarn serve",
        'COPY apps/b/run.sh /usr/bin/run.sh\nENTRYPOINT ["/usr/bin/run.sh"]',
    ],
)
def test_the_project_that_the_image_starts_in(scan, rest):
    files = WORKSPACE | {"Dockerfile": WHOLE + rest, "apps/b/run.sh": "exec npm start"}
    assert scan(files=files).opens == (8, 8)


def test_the_containers_command_outranks_the_images(scan):
    files = WORKSPACE | {"Dockerfile": f"{WHOLE}CMD node apps/a/main.js"}
    assert scan(files=files, command=["node", "apps/b/main.js"]).opens == (8, 8)


def test_two_projects_in_one_container_both_count(scan):
    files = WORKSPACE | {"Dockerfile": f"{WHOLE}CMD node apps/a/main.js & node apps/b/main.js"}
    assert (scan(files=files).opens[1] or 11) >= 11


def test_a_start_script_among_helpers_leaves_the_application_whole(scan):
    files = {"ops/requirements.txt": "", "ops/check.py": "", "ops/run.sh": "node src/main.js", "src/more.js": ""}
    files |= {"package.json": project(".", 8)["./package.json"], "src/main.js": project(".", 8)["./main.js"]}
    assert scan(files=files | {"Dockerfile": f"{WHOLE}CMD ops/run.sh"}).opens == (8, 8)


def compose(target):
    return {"compose.yaml": json.dumps({"services": {"shop": {"build": {"context": ".", "target": target}}}})}


@pytest.mark.parametrize("build", [compose("two"), {"Makefile": "x:\n\tdocker build --target two -t shop ."}])
def test_the_stage_that_is_built(scan, build):
    assert scan(files=WORKSPACE | {"Dockerfile": STAGES} | build).opens == (8, 8)


@pytest.mark.parametrize("target", ["base", "debug"])
def test_a_stage_that_only_a_developer_runs(scan, target):
    dockerfile = STAGES.replace("AS two", "AS debug")
    assert scan(files=WORKSPACE | {"Dockerfile": dockerfile} | compose(target)).opens == (3, 3)


def test_a_last_stage_for_developers_is_not_the_deployed_one(scan):
    stages = "FROM python AS runtime\nCMD gunicorn -w 4 shop:app\nFROM runtime AS runtime-dev\nCMD gunicorn shop:app"
    assert scan({"DB_POOL": "2"}, {"Dockerfile": stages}).opens == (8, 8)


def test_a_very_long_chain_of_stages_leaves_the_root_whole(scan):
    chain = "".join(f"FROM s{at} AS s{at + 1}\n" for at in range(12_000))
    dockerfile = f"{WHOLE}FROM base AS s0\n{chain}CMD node apps/b/main.js"
    assert (scan(files=WORKSPACE | {"Dockerfile": dockerfile}).opens[1] or 8) >= 8
