"""A damaged or oddly saved deployment file gives a report, and never a pass that the sound file would not get."""

import random
import re

import pytest
from support import FIXTURES, report, run, write

from connguard.adapters.platforms.schedules import overlapping_runs
from connguard.capacity.ceilings.formula import FormulaError, evaluate
from connguard.code.languages import parse
from connguard.model.ranges import written
from connguard.model.values import Scalar

PLATFORMS = sorted(path.name for path in (FIXTURES / "platforms").iterdir())
NOISE = ["", "null", "[]", "{}", "[[1]]", "-1", "²", "9" * 5000, "\x1b[2J", '"', "${", "(" * 300, "a" * 20_000]
NOISE += ["postgres://app:hunter2@[db"]
URL = "postgres://app@db.example.com/app"
API = f"services:\n  api:\n    image: example/api\n    environment: {{DATABASE_URL: '{URL}'}}\n"


def files_of(platform):
    home = FIXTURES / "platforms" / platform
    paths = (path for path in sorted(home.rglob("*")) if path.is_file() and path.suffix != ".txt")
    return {path.relative_to(home).as_posix(): path.read_bytes() for path in paths}


def unreadable(root):
    scanned = report(root, "--max-connections", "500")
    assert scanned["status"] == "incomplete"
    (found,) = [each for each in scanned["findings"] if each["rule"] == "unreadable-file"]
    return found


@pytest.mark.parametrize("platform", PLATFORMS)
def test_saved_on_windows(tmp_path, platform):
    files = files_of(platform)
    clean = report(write(tmp_path, files))
    saved = {name: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n") for name, data in files.items()}
    assert report(write(tmp_path, saved)) == clean


@pytest.mark.parametrize("platform", PLATFORMS)
def test_damage(tmp_path, platform):
    files, chance = files_of(platform), random.Random(platform)
    for _ in range(8):
        name = chance.choice(sorted(files.keys() - {"connguard.yaml"}))
        text = files[name].decode()
        word = chance.choice(list(re.finditer(r"\w+", text)))
        text = text[: word.start()] + chance.choice(NOISE) + chance.choice((text[word.end() :],) * 3 + ("",))
        done = run(write(tmp_path, {**files, name: text.encode()}), "scan", "--verbose")
        assert done.exit_code in (0, 1, 2, 3), text
        assert not re.search("hunter2|[\0-\t\v-\x1f]", done.output), text


@pytest.mark.parametrize(
    ("name", "text", "line", "cause"),
    [
        ("compose.prod.yaml", API + "    deploy:\n      replicas:40\n", 6, "`deploy` has to be a map"),
        ("compose.prod.yaml", "services:\n  - api\n", 2, "`services` has to be a map"),
        ("compose.prod.yaml", API + "  worker: 4\n", 5, "each entry of `services` has to be a map"),
        ("render.yaml", "services:\n  - type: web\n    envVars: DB_POOL=5\n", 3, "`envVars` has to be a list"),
        ("manifest.yml", "applications:\n  - api\n", 2, "each entry of `applications` has to be a map"),
        ("app.json", '{"formation": {"web": 40}}', 1, "each entry of `formation` has to be a map"),
    ],
)
def test_text_in_the_place_of_a_map_or_list(tmp_path, name, text, line, cause):
    found = unreadable(write(tmp_path, {name: text}))
    assert (found["file"], found["line"]) == (name, line)
    assert cause in found["message"]


def test_an_error_at_the_end_is_on_a_line_of_the_file(tmp_path):
    assert unreadable(write(tmp_path, {"compose.prod.yaml": API + "    deploy: {replicas: 4,"}))["line"] == 5


def test_a_program_with_a_syntax_error(tmp_path):
    program = 'import * as aws from "@pulumi/aws";\nnew aws.s3.Bucket("files", { acl: "private""});\n'
    found = unreadable(write(tmp_path, {"Pulumi.yaml": "name: shop\nruntime: nodejs\n", "index.ts": program}))
    assert (found["file"], found["line"]) == ("index.ts", 2)
    assert "has a syntax error" in found["message"]


@pytest.mark.parametrize("project", ["Pulumi.yaml", "cdk.json"])
def test_a_program_whose_project_file_is_empty(tmp_path, project):
    assert report(write(tmp_path, {project: "", "index.ts": "export const a = 1;"}))["status"] == "incomplete"


def test_a_schedule_with_a_huge_number_is_not_known():
    runs = overlapping_runs(written(300, "timeout", None), Scalar(f"0 {'9' * 5000} * * *"))
    assert runs.high == 5


def test_a_formula_with_a_huge_result():
    with pytest.raises(FormulaError, match="past the limit"):
        evaluate("9" * 400, {})


@pytest.mark.parametrize("variables", ["other: 1", "instances:"])
def test_an_environment_whose_variables_file_lacks_the_count_stays(tmp_path, variables):
    scanned = report(write(tmp_path, {**files_of("cloud-foundry"), "vars-prod.yml": variables}))
    assert "prod" in [env["name"] for env in scanned["environments"]]
    assert scanned["status"] == "incomplete"


def test_a_long_sum_in_scala_is_lowered_once():
    lowered = parse(f"val size = {' + '.join('1' * 40)}", "Db.scala")
    assert sum(node.op == "operation" for node in lowered.walk()) == 39


def test_a_runner_whose_config_has_a_syntax_error(tmp_path):
    files = {
        "compose.prod.yaml": API.replace("image: example/api", "build: .").replace("{DATA", "{DB_POOL: 5, DATA"),
        "Dockerfile": 'FROM node\nCOPY . .\nCMD ["pm2-runtime", "ecosystem.config.js"]\n',
        "ecosystem.config.js": "module.exports = { apps: [{ script: 'main.js', instances: 40 }] };\n",
    }
    assert report(write(tmp_path, files), "--max-connections", "100")["status"] == "over"
    damaged = {"ecosystem.config.js": files["ecosystem.config.js"].replace("'main.js'", "'main.js")}
    assert report(write(tmp_path, damaged), "--max-connections", "100")["status"] == "incomplete"


def test_a_helmfile_whose_releases_are_out_of_place(tmp_path):
    helmfile = "environments: {prod: {}\n releases:\n  - name: worker\n    chart: ./worker\n"
    files = {"compose.prod.yaml": API.replace("{DATA", "{DB_POOL: 5, DATA"), "helmfile.yaml": helmfile}
    assert unreadable(write(tmp_path, files))["file"] == "helmfile.yaml"
