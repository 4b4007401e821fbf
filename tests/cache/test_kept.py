"""Answers that are kept for a folder are never stale."""

import os
import pickle
import random
import re
import shutil
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import FIXTURES, commit, git, report, write

from connguard.cache import stamp
from connguard.cache.disk import on_disk
from connguard.cache.packing import Arguments, UnpackableError
from connguard.clients.source import ecosystems
from connguard.files import disk
from connguard.files.kept import kept
from connguard.files.listing import open_tree
from connguard.files.seen import contains, ends_with, question
from connguard.files.tree import Tree
from connguard.model import ranges
from connguard.model.source import Source
from connguard.model.values import Map, Scalar

SERVICES = FIXTURES / "source" / "seven-services"
runs = []


@pytest.fixture
def shop(tmp_path, cache):
    root = shutil.copytree(SERVICES, tmp_path / "repository", ignore=shutil.ignore_patterns("*ed.txt"))
    commit(root, {"README.md": "A shop."})
    return root


@pytest.fixture
def ask(tmp_path, cache):
    """Each call is a run of its own."""
    root = write(tmp_path / "repository", {"app/size": "5", "app/other": "x"})
    runs.clear()

    def ask(*questions):
        tree, _ = open_tree([], root)
        with on_disk(cache, [root]):
            return [kept(tree, "app", *question) for question in questions], tree.opened

    ask.root = root
    return ask


def content(tree, folder, name):
    runs.append(name)
    return tree.parsed_or(f"{folder}/{name}", lambda text, path: text, "missing")


def count(tree, folder, value):
    runs.append(value)
    return ranges.total([value.count("pool"), ranges.ONE])


def edit_at_random(root, chance):
    file = chance.choice(sorted(path for top in ("k8s", "services") for path in (root / top).rglob("*.*")))
    text, way = file.read_text(), chance.random()
    if way < 0.6 and (numbers := list(re.finditer(r"(?<![\w.])\d{1,2}(?![\w.])", text))):
        found = chance.choice(numbers)
        file.write_text(f"{text[: found.start()]}{chance.randint(1, 40)}{text[found.end() :]}")
    elif way < 0.8:
        moved = chance.choice([file, root / "k8s/all.yaml"])
        moved.write_text(f"\n{moved.read_text()}")
    elif way < 0.9 or file.name == "all.yaml":
        file.with_stem(f"{file.stem}2").write_text(text)
    else:
        file.unlink()


@pytest.mark.parametrize("seed", range(3))
def test_warm_equals_cold_after_random_edits(shop, seed):
    chance, seen = random.Random(seed), []
    for turn in range(8):
        options = ("--base=HEAD",) * (turn % 4 == 3)
        seen.append(report(shop, *options))
        assert seen[-1] == report(shop, *options, "--no-cache")
        edit_at_random(shop, chance)
    assert seen[0] != seen[-2]


def test_only_the_edited_service_is_read_again(shop, monkeypatch):
    read, find = [], ecosystems.find_openings
    monkeypatch.setattr(
        ecosystems, "find_openings", lambda one, *rest: read.append(one.project.folder) or find(one, *rest)
    )
    report(shop)
    assert len(set(read)) == 7
    read.clear()
    for path in ("k8s/all.yaml", "services/cart/src/db.ts"):
        (shop / path).write_text(f"\n{(shop / path).read_text()}")
    git(shop, "add", "-A")
    report(shop, "--staged")
    assert read == ["services/cart"]
    read.clear()
    report(shop, "--staged", "--no-cache")
    assert (len(read), read.count("services/cart")) == (8, 2)


def test_an_answer_goes_by_the_files_that_it_read(ask):
    assert ask((content, "size")) == ask((content, "size")) == (["5"], {"app/size"})
    write(ask.root, {"app/other": "y"})
    assert (ask((content, "size"))[0], len(runs)) == (["5"], 1)
    write(ask.root, {"app/size": "6"})
    assert (ask((content, "size"))[0], len(runs)) == (["6"], 2)
    write(ask.root, {"app/new": ""})
    assert (ask((content, "size"))[0], len(runs)) == (["6"], 2)


def looked_up(tree, folder, way):
    runs.append(way)
    return {
        "file": lambda: tree.is_file("app/lib/db.py"),
        "folder": lambda: tree.is_folder("app/lib"),
        "names": lambda: list(tree.names_in("app/lib")),
        "where": lambda: list(tree.where("app", ends_with, ".py")),
        "below": lambda: list(tree.below("app")),
        "disk": lambda: tree.on_disk("app/lib"),
    }[way]()


@pytest.mark.parametrize("way", ["file", "folder", "names", "where", "below", "disk"])
def test_an_answer_goes_by_the_names_that_it_looked_up(ask, way):
    first = ask((looked_up, way))
    write(ask.root, {"elsewhere/db.py": ""})
    assert (ask((looked_up, way)), len(runs)) == (first, 1)
    write(ask.root, {"app/lib/db.py": ""})
    assert ask((looked_up, way)) != first


def remotes(tree, folder):
    return tree.remotes(".")


def test_an_answer_goes_by_the_remotes_that_it_looked_up(ask):
    commit(ask.root, {"README.md": ""})
    assert ask((remotes,))[0] == [[]]
    git(ask.root, "remote", "add", "origin", "https://example.com/shop.git")
    assert ask((remotes,))[0] == [["https://example.com/shop.git"]]


def holding(tree, folder, word):
    runs.append(word)
    return list(tree.search(tree.below(folder), contains, word))


def test_an_answer_outlives_edits_that_change_no_search(ask):
    assert ask((holding, "5")) == ([["app/size"]], {"app/size", "app/other"})
    write(ask.root, {"app/size": "15", "app/other": "y"})
    assert (ask((holding, "5")), len(runs)) == (([["app/size"]], {"app/size", "app/other"}), 1)
    write(ask.root, {"app/other": "5"})
    assert ask((holding, "5"))[0] == [["app/other", "app/size"]]
    write(ask.root, {"app/size": "5\0"})
    assert ask((holding, "5"))[0] == [["app/other"]]
    write(ask.root, {"app/size": "5"})
    assert ask((holding, "5"))[0] == [["app/other", "app/size"]]


def test_a_searched_file_is_read_again_only_if_it_was_written_to(ask, monkeypatch):
    monkeypatch.setattr(disk, "_SETTLED_NANOSECONDS", 0)
    read, plainly = [], disk.Disk.read
    monkeypatch.setattr(disk.Disk, "read", lambda self, path: read.append(path) or plainly(self, path))
    time.sleep(0.05)  # past a tick of the file system's clock
    ask((holding, "5"))
    read.clear()
    assert (ask((holding, "5"))[0], read) == ([["app/size"]], [])
    before = (other := ask.root / "app/other").stat()
    other.write_text("5")
    os.utime(other, ns=(before.st_atime_ns, before.st_mtime_ns))
    time.sleep(0.05)
    assert ask((holding, "5"))[0] == [["app/other", "app/size"]]


@question
def interrupted(text):
    runs.append(text)
    raise KeyboardInterrupt


def cut_short(tree, folder):
    return tree.search(tree.below(folder), interrupted)


def test_a_search_that_was_cut_short_is_not_taken_up_again_to_keep_it(ask):
    with pytest.raises(KeyboardInterrupt):
        ask((content, "size"), (cut_short,))
    assert runs == ["size", "x"]


def test_overlays_share_an_answer_while_they_show_the_same(tmp_path):
    tree, _ = open_tree([], write(tmp_path, {"app/size": "5", "app/other": "x"}))
    runs.clear()
    assert kept(tree, "app", holding, "5") == ["app/size"]
    alike = tree.overlaid({"app/other": lambda: b"y", "new": lambda: b"5"})
    assert (kept(alike, "app", holding, "5"), len(runs), alike.agrees_with(tree)) == (["app/size"], 1, True)
    for overlay in ({"app/other": lambda: b"5"}, {"app/new": lambda: b"5"}, {"app/size": None}):
        assert not tree.overlaid(overlay).agrees_with(tree)
        assert kept(tree.overlaid(overlay), "app", holding, "5") != ["app/size"]


@pytest.mark.parametrize("thing", [os.getcwd, open_tree, Path("x"), Tree])
def test_only_plain_records_are_packed_or_unpacked(thing):
    with pytest.raises(UnpackableError):
        Arguments(()).pack(thing, bool)
    with pytest.raises(UnpackableError):
        Arguments(()).unpack(pickle.dumps(thing))


def test_an_ignored_file_that_was_looked_for_is_seen_when_it_comes(ask):
    write(ask.root, {".gitignore": "local"})
    assert ask((content, "local"))[0] == ["missing"]
    write(ask.root, {"app/local": "7"})
    assert ask((content, "local"))[0] == ["7"]


def test_files_that_an_earlier_question_read_do_not_count_as_opened(ask):
    ask((content, "other"), (content, "size"))
    assert ask((content, "size")) == (["5"], {"app/size"})


def test_an_answer_cites_the_line_that_its_argument_has_now(ask):
    ask((count, Scalar(5, Source("k8s.yaml", 3))))
    (figure,), _ = ask((count, Scalar(5, Source("k8s.yaml", 9))))
    assert (figure.ends, figure.operands[0].source.line, len(runs)) == ((6, 6), 9, 1)
    assert figure.operation is ranges.SUM
    assert figure.operands[1] is ranges.ONE
    assert ask((count, Scalar(8, Source("k8s.yaml", 9))))[0][0].ends == (9, 9)


def next_line(tree, folder, place):
    return place._replace(line=place.line + 1)


def quoted(tree, folder, place):
    return f"see {place}"


@pytest.mark.parametrize(("work", "expected"), [(next_line, Source("k8s.yaml", 10)), (quoted, "see k8s.yaml:9")])
def test_an_answer_that_is_made_from_a_line_is_not_kept(ask, work, expected):
    ask((work, Source("k8s.yaml", 3)))
    assert ask((work, Source("k8s.yaml", 9)))[0] == [expected]


def test_an_argument_that_cannot_be_written_down_is_not_kept(ask):
    class Lazy(dict):
        pass

    ask((count, Map(Lazy())), (count, Map(Lazy())))
    assert len(runs) == 2


def edited_midway(tree, folder):
    runs.append(folder)
    tree.read("app/size")
    if len(runs) == 1:
        write(tree.root, {"app/size": "6"})
    return tree.read("app/size")


def test_nothing_is_kept_from_a_file_that_changed_during_the_scan(ask):
    assert ask((edited_midway,))[0] == ["6"]
    write(ask.root, {"app/size": "5"})
    assert ask((edited_midway,))[0] == ["5"]


def test_a_long_file_is_searched_again_once_it_is_edited(shop):
    manifests, padding = (shop / "k8s/all.yaml").read_text(), "# nothing\n" * 3000
    write(shop, {"k8s/all.yaml": f"{padding}data: 1\n"})
    empty = report(shop)
    write(shop, {"k8s/all.yaml": padding + manifests})
    assert empty != report(shop) == report(shop) == report(shop, "--no-cache")


def test_nothing_is_found_once_any_of_the_code_or_the_catalog_has_changed(ask, tmp_path, monkeypatch):
    package = write(tmp_path / "package", {"catalog/source.toml": "a = 1"})
    monkeypatch.setattr(stamp, "connguard", SimpleNamespace(__path__=[str(package)], __version__="1"))
    ask((content, "size"))
    ask((content, "size"))
    write(package, {"catalog/source.toml": "a = 2"})
    ask((content, "size"))
    assert len(runs) == 2
