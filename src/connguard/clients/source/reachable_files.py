"""The files that a handler or a command may load, out of a folder that holds other programs too."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise

_HANDLER = re.compile(r"([\w./-]+)\.\w+")
_IMPORT = re.compile(r"""import[ \t]*+\([^)]*+|(?:import|from|require)\b(?:[^\n(\\]|\\\n|\([^)]{0,2000}+)*+""")
_COMPUTED_IMPORT = re.compile(r"""import_module\(|__import__\(|\b(?:require|import)\((?!\s*["'][^"']*+["']\s*\))""")
_PROGRAM_FILE = re.compile(r"(?:.*/)?(?:dist|build)/(.+?)(?:\.[cm]?js)?|(?:\./|/app/)?(.+)\.(?:py|[cm]?[jt]s)")
_APPLICATION = re.compile(r"([\w.]+):\w+(?:\(.*\))?")  # as gunicorn and uvicorn take one
_LOADS_UNSEEN = re.compile(
    r"""(?i)django|celery|autoload|pkgutil|importlib|entry_points|subprocess|child_process|worker_threads|nest-commander"""
    r"""|["'][a-z_][\w.]*+:(?:app|application|create_app)["']"""
)
_WORD = re.compile(r"[\w-]+")


def files_of_handler(paths: Iterable[str], handler: str) -> list[str]:
    named = _HANDLER.fullmatch(handler)
    module = named[1].removeprefix("./") if named else ""
    endings = tuple(f"/{spelling}" for spelling in (module, module.replace(".", "/")))
    return [path for path in paths if module and f"/{posixpath.splitext(path)[0]}".endswith(endings)]


def loaded_by_handler(texts: Mapping[str, str], handler: str) -> Mapping[str, str] | None:
    """Errs toward more: a file counts if an import statement has its name. None if the handler is not among them."""
    return _loaded_by(files_of_handler(texts, handler), texts)


def modules_in(command: Sequence[str]) -> tuple[str, ...]:
    """Those that a command starts from, spelled like handlers."""
    found = [name for flag, name in pairwise(command) if flag == "-m"]
    found += ["src/main"] if ("nest", "start") in pairwise(command) else []
    for word in command:
        if named := _PROGRAM_FILE.fullmatch(word) or _APPLICATION.fullmatch(word):
            found.append(next(filter(None, named.groups())))
    return tuple(f"{name}.main" for name in found)


def loaded_by_modules(texts: Mapping[str, str], modules: Sequence[str]) -> Mapping[str, str] | None:
    """None also if the program may load or start code that it does not import, as frameworks and job queues do."""
    loaded = _loaded_by([path for module in modules for path in files_of_handler(texts, module)], texts)
    return None if loaded and any(map(_LOADS_UNSEEN.search, loaded.values())) else loaded


def _loaded_by(found: list[str], texts: Mapping[str, str]) -> Mapping[str, str] | None:
    if not found:
        return None
    by_name = _by_name(texts)
    for path in found:
        if (imported := imported_words(texts[path])) is None:
            return None
        words = (*imported, *_WORD.findall(posixpath.dirname(path)))
        found += [file for word in words for file in by_name.pop(word, ())]
    return {path: texts[path] for path in found}


@lru_cache(maxsize=8192)  # many handlers share one folder
def imported_words(text: str) -> tuple[str, ...] | None:
    """None if what it imports is computed."""
    if _COMPUTED_IMPORT.search(text):
        return None
    return tuple(dict.fromkeys(_WORD.findall(" ".join(_IMPORT.findall(text)))))


def _by_name(texts: Mapping[str, str]) -> dict[str, list[str]]:
    """A package's first file goes by its folder's name, or by that of the folder around `src`."""
    files = defaultdict(list)
    for path in texts:
        *folders, name = path.split("/")
        stem = name.partition(".")[0]
        for word in (stem, *folders[-2:]) if stem in ("index", "__init__") else (stem,):
            files[word].append(path)
    return files
