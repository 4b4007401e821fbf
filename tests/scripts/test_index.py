from pathlib import Path
from textwrap import dedent

import pytest

from connguard.files.tree import Tree
from connguard.formats.fragments import joined
from connguard.scripts import following, index, shell
from connguard.scripts.shell import Shell
from connguard.scripts.shell.assignments import likely


def tree_of(root: Path, files):
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(dedent(text))
    return Tree(root, files)


def lines(tree, program="ship"):
    return [" ".join(joined(word).spelling() for word in call.words) for call in index.running(tree, program)]


PLACES = {
    "run.sh": "N=3\nfor app in api web; do sudo ./bin/ship $app $N; done\necho ship db 1",
    "remote.sh": 'N=3\nssh host "ship api $N"\nssh host <<EOF\n  ship web $N\nEOF\n',
    "Makefile": "N := 3\nTOOL = ship\nall:\n\t@$(TOOL) api $(N)\n\t-ship web ${N}\n# ship db 1\n",
    "justfile": "n := '3'\nall:\n  @ship api {{n}}\n  ship web '{{ n }}'\n",
    "package.json": '{"scripts": {"api": "ship api 3", "web": "N=3; npx ship web $N"}}',
    "Jenkinsfile": """
        pipeline {
          environment {
            N = '3'
          }
          stages { stage('a') { steps {
            sh "ship api ${env.N}"
            // sh 'ship db 1'
            sh '''
              ship web $N
            '''
          } } }
        }
    """,
    ".github/workflows/a.yml": """
        env: {N: 3}
        jobs:
          a:
            strategy: {matrix: {app: [api], include: [{app: web}]}}
            steps: [{run: "ship '${{ matrix.app }}' ${{ env.N }}"}]
    """,
    ".gitlab-ci.yml": "a: {variables: {N: 3}, parallel: {matrix: [{APP: [api, web]}]}, script: [ship $APP $N]}",
    ".circleci/config.yml": """
        jobs:
          a:
            environment: {N: 3}
            steps: [{run: ship api $N}, {run: {command: ship web $N}}]
    """,
    ".travis.yml": "env: {global: [N=3]}\nafter_success: ship api $N\ndeploy: {script: ship web $N}",
    "cloudbuild.yaml": """
        substitutions: {_N: '3'}
        steps:
          - {name: acme/ship:1, args: [api, $_N]}
          - {name: alpine, entrypoint: sh, args: [-c, ship web $_N]}
    """,
    "azure-pipelines.yml": """
        variables: [{name: n, value: 3}]
        strategy: {matrix: {one: {app: api}, two: {app: web}}}
        steps: [{script: ship $(app) $(n)}]
    """,
    "bitbucket-pipelines.yml": "pipelines: {default: [{step: {script: [export N=3, ship api $N, ship web $N]}}]}",
}


@pytest.mark.parametrize("path", PLACES)
def test_commands_with_their_variables_and_loops(tmp_path, path):
    assert lines(tree_of(tmp_path, {path: PLACES[path]})) == ["api 3", "web 3"]


@pytest.mark.parametrize(
    ("path", "text", "named"),
    [
        ("ops/a.sh", "cd app && ship x", ["ops/app/x", "app/x"]),
        ("a.sh", "(cd app)\npushd lib\npopd\nship x", ["x", "x"]),
        ("ops/a.sh", 'ship "$(dirname "$0")/../x"', ["x"]),
        (".github/workflows/a.yml", "jobs: {a: {steps: [{run: cd b; ship x, working-directory: app}]}}", ["app/b/x"]),
    ],
)
def test_a_path_is_relative_to_the_working_folder(tmp_path, path, text, named):
    tree = tree_of(tmp_path, {path: text})
    (call,) = index.running(tree, "ship")
    assert list(call.paths(tree, likely(joined(call.words[0])))) == named


def test_a_file_that_cannot_hold_the_program_is_not_parsed(tmp_path, monkeypatch):
    monkeypatch.setattr(following, "_READERS", {})
    assert lines(tree_of(tmp_path, {"a.sh": "make all", ".travis.yml": "script: make"})) == []


def test_a_script_runs_with_what_each_caller_passes(tmp_path):
    files = {
        "bin/release": '#!/bin/bash\nLINE="ship $1 $N"\neval "$LINE"',
        "bin/console": "#!/usr/bin/env ruby\nship db 1",
        "Makefile": "all:\n\tN=3 ./bin/release api\n\tN=4 bash -e bin/release web\n",
    }
    assert lines(tree_of(tmp_path, files)) == ["api 3", "web 4"]


def test_a_verb_is_found_on_a_continued_line(tmp_path):
    tree = tree_of(tmp_path, {"run.sh": "ship \\\n  --quiet \\\n  apply\n"})
    assert [call.source.line for call in index.running(tree, "ship", "ship .*apply")] == [1]


def test_a_script_is_called_through_the_default_of_an_input(tmp_path):
    workflow = """
        on: {workflow_call: {inputs: {script: {default: roll.sh}}}}
        jobs: {a: {runs-on: x, steps: [{run: "./${{ inputs.script }} 7"}]}}
    """
    assert lines(tree_of(tmp_path, {".github/workflows/a.yml": workflow, "roll.sh": "ship $1"})) == ["7"]


def test_an_azure_task_is_found_by_the_start_of_its_name(tmp_path):
    tree = tree_of(tmp_path, {"azure-pipelines.yml": "steps: [{task: ShipDeploy@0, inputs: {count: 3}}]"})
    assert [call.input("count").text() for call in index.running(tree, "ship")] == ["3"]


def test_only_the_steps_that_lead_to_a_command_are_run(tmp_path, monkeypatch):
    workflow = """
        jobs:
          a:
            runs-on: x
            steps:
              - {id: unused, run: 'echo "n=1" >> $GITHUB_OUTPUT'}
              - {id: first, run: 'echo "tool=ship" >> $GITHUB_OUTPUT'}
              - {id: second, run: 'echo "line=${{ steps.first.outputs.tool }} 3" >> $GITHUB_OUTPUT'}
              - {run: "cat flagship ship/notes"}
              - {run: "${{ steps.second.outputs.line }}"}
    """
    scripts, run = [], Shell.run
    monkeypatch.setattr(Shell, "run", lambda own, text, *rest: scripts.append(text.text()) or run(own, text, *rest))
    assert lines(tree_of(tmp_path, {".github/workflows/a.yml": workflow})) == ["3"]
    assert not [script for script in scripts if "n=1" in script or "flagship" in script]


def test_a_script_past_the_limit_of_steps_is_run_once(tmp_path, monkeypatch):
    functions = "".join(f"f{at}() {{ f{at + 1}; f{at + 1}; }}\n" for at in range(12))
    tree, runs, run = tree_of(tmp_path, {"run.sh": f"{functions}f0\nship 1\nsail 2"}), [], Shell.run
    monkeypatch.setattr(shell, "_MOST_STEPS", 100)
    monkeypatch.setattr(Shell, "run", lambda *arguments: runs.append(1) or run(*arguments))
    assert (lines(tree), lines(tree, "sail"), len(runs)) == ([], [], 1)
    assert [path for path, _ in index.unparsed(tree, "ship")] == ["run.sh"]
