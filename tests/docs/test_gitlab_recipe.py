import os
import re
import subprocess
import sys

import pytest
from ruamel.yaml import YAML
from support import commit
from support.runner import PROJECT
from support.shop import scaler, shop


@pytest.mark.parametrize(("is_merged_result", "code"), [(True, 0), (False, 1)])
def test_the_targets_newer_commits_are_not_blamed(tmp_path, is_merged_result, code):
    fork, target = commit(tmp_path, shop()), commit(tmp_path, {"k8s/hpa.yaml": scaler(31)})
    commit(tmp_path, {"README.md": "words"})
    recipe = re.search(r"```yaml\n(connguard:.*?)```", (PROJECT / "docs/ci.md").read_text("utf-8"), re.DOTALL)[1]
    script = "\n".join(['connguard() { "$0" -m connguard "$@"; }', *YAML().load(recipe)["connguard"]["script"]])
    bases = {"CI_MERGE_REQUEST_DIFF_BASE_SHA": fork, "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": target * is_merged_result}
    done = subprocess.run(["sh", "-ec", script, sys.executable], cwd=tmp_path, env=os.environ | bases)
    assert done.returncode == code and (tmp_path / "code-quality.json").exists()
