"""What the README and docs/ show has to work."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from support import run

from connguard import config

PROJECT = Path(__file__).parents[2]
PAGES = [PROJECT / "README.md", PROJECT / "CHANGELOG.md", *sorted((PROJECT / "docs").rglob("*.md"))]
SCHEMA = json.loads((PROJECT / "src/connguard/config/schema.json").read_text())
CONFIG_KEYS = tuple(f"{key}:" for key in SCHEMA["properties"])


def blocks(language):
    return [
        pytest.param(text, id=f"{page.name}-{number}")
        for page in PAGES
        for number, text in enumerate(re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S))
    ]


@pytest.mark.parametrize("text", [block for block in blocks("yaml") if block.values[0].startswith(CONFIG_KEYS)])
def test_a_config_is_valid(text):
    assert config.parse(text, "connguard.yaml").entries()


@pytest.mark.parametrize("text", [block for block in blocks("console") if " live" not in block.values[0]])
def test_a_command_works_on_the_example_and_prints_what_is_shown(text, tmp_path):
    root = shutil.copytree(PROJECT / "examples/shop", tmp_path / "shop")
    for command, shown in re.findall(r"^\$ connguard (.*)\n((?:(?!\$ ).*\n)*)", text, re.M):
        done = run(root, *shlex.split(command))
        assert done.exit_code in (0, 1, 3), done.output
        assert shown in done.output


def prose_of(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    if not (anchor and target.exists()):
        return target.exists()
    headings = re.findall(r"^#+ (.*)", prose_of(target), re.M)
    return anchor in (re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)", re.sub(r"`[^`\n]*`", "", prose_of(page)))
    assert [link for link in links if not leads_somewhere(page, link)] == []


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\]\(docs/([\w-]+\.md)\)", PAGES[0].read_text()))
    assert listed == {page.name for page in (PROJECT / "docs").glob("*.md")}


def test_the_config_page_names_every_key():
    entries = (SCHEMA, *(SCHEMA["$defs"][name] for name in ("database", "workload", "pooler", "environment")))
    page = (PROJECT / "docs/config.md").read_text()
    assert [key for entry in entries for key in entry["properties"] if not re.search(rf"(`|## ){key}\b", page)] == []


def test_the_guide_shows_the_real_comment():
    comment = (PROJECT / "tests/report/snapshots/comment.md").read_text().partition("<details>")[0]
    quoted = "".join(f"> {line}".rstrip() + "\n" for line in comment.strip().splitlines())
    assert quoted in (PROJECT / "docs/guide.md").read_text()
