"""Configs that release 0.1.0 took, and reports that it wrote. Never regenerate the files in released/."""

import json
import shutil
from pathlib import Path

from support import commit, ends, named, report, require

RELEASED = Path(__file__).parent / "released/0.1.0"


def fields(value, path=""):
    """The path of every field, and of every value that is not null with its type."""
    if isinstance(value, dict):
        return {field for key, inner in value.items() for field in {f"{path}.{key}", *fields(inner, f"{path}.{key}")}}
    if isinstance(value, list):
        return {field for inner in value for field in fields(inner, f"{path}[]")}
    return set() if value is None else {f"{path}: {type(value).__name__}"}


def written(name):
    return json.loads((RELEASED / name).read_text("utf-8"))


def scanned_with(config, folder, root):
    shutil.copytree(RELEASED / folder, root, dirs_exist_ok=True)
    shutil.copy(RELEASED / config, root / "connguard.yaml")
    return report(root)


def test_a_config_with_every_kind_of_key_means_the_same(tmp_path):
    require("helm")
    then, now = written("every-key.json"), scanned_with("every-key.yaml", "fleet", tmp_path)
    assert fields(then) - fields(now) == set()
    for environment in ("prod", "staging"):
        old, new = (named(each, "database", "orders", environment) for each in (then, now))
        assert [ends(new[key]) for key in ("budget", "peak")] == [ends(old[key]) for key in ("budget", "peak")]


def test_a_config_that_init_wrote_loads(tmp_path):
    assert scanned_with("from-init.yaml", "before", tmp_path)["status"] == "incomplete"


def test_every_field_of_a_comparison_keeps_its_name_and_type(tmp_path):
    commit(shutil.copytree(RELEASED / "before", tmp_path, dirs_exist_ok=True))
    shutil.copytree(RELEASED / "after", tmp_path, dirs_exist_ok=True, copy_function=shutil.copy)
    then, now = written("change.json"), report(tmp_path, "--base", "HEAD")
    assert fields(then) - fields(now) == set()
    assert (now["version"], now["comparison"]["status"]) == (then["version"], "over")
