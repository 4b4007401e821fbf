"""The edits to connguard.yaml that make the check easier to pass."""

from collections.abc import Iterator, Sequence

from connguard.model.change import Change, Loosening
from connguard.model.fleet import DEFAULT_HEADROOM
from connguard.model.ranges import INFINITE, Count
from connguard.model.source import Origin
from connguard.model.values import ABSENT, Map, Value, merged

Path = tuple[str, ...]

_NAMED_ENTRIES = {"databases", "workloads", "poolers", "quotas", "others"}  # their keys are the user's own words
_LOOSER_WHEN_HIGHER = {"max_connections", "client_connections", "limit", "peak", "until", "fail_on"}
_LOOSER_WHEN_LOWER = {
    *("reserved", "admin", "headroom", "others", "pool", "times", "processes", "extra", "instances", "peak_instances"),
    *("server_connections", "rollouts", "nodes", "node_cpus", "lambda_account_limit"),
}
_LOOSER_WHEN_ADDED = {"exclude", "mute", "not_sizes", "accepted_hazards"}
_LOOSER_WHEN_REMOVED = {"paths", "var_files", "helm", "workloads"}
FAIL_ON = ("incomplete", "over", "limit", "never")  # the strictest first
_WORDS = {"all": INFINITE, "unlimited": INFINITE, **{word: rank for rank, word in enumerate(FAIL_ON)}}
_SHARING = (True, None, False)
_WHEN_ABSENT = {
    "headroom": DEFAULT_HEADROOM,
    "rollouts": INFINITE,
    "lambda_account_limit": 1000,
    "fail_on": 0,
    "times": 1,
    "others": 0,
    "extra": 0,
    "instances": 0,
    "peak": 0,
    "until": INFINITE,
    "limit": INFINITE,
}


def loosenings(before: Value, after: Value, changes: Sequence[Change]) -> tuple[Loosening, ...]:
    found = list(_walk((), "", _own(before), _own(after)))
    earlier, later = before.child("environments").entries(), after.child("environments").entries()
    inherited = {(loosening.source, loosening.edit) for loosening in found}
    for name in {**earlier, **later}:
        old, new = (_own(top, top.get("environments", name)) for top in (before, after))
        edits = _walk(("environments", name), "", old, new)
        found += (loosening for loosening in edits if (loosening.source, loosening.edit) not in inherited)
    lines = {loosening.source for loosening in found}
    found += (
        loosening for change in changes for loosening in _hopeful_figures(change) if loosening.source not in lines
    )
    return tuple(dict.fromkeys(found))


def _own(top: Value, environment: Value = ABSENT) -> Value:
    """The settings that hold in one environment."""
    settings = Map({key: item for key, item in top.entries().items() if key != "environments"}, top.source)
    return merged(settings, environment) if environment.present else settings


def _walk(path: Path, setting: str, old: Value, new: Value) -> Iterator[Loosening]:
    if not new.present and (setting == "accept" or path[-2:-1] == ("poolers",)):  # without these, all counts in full
        return
    if isinstance(old, Map) or isinstance(new, Map):
        named = bool(path) and path[-1] == setting and (setting in _NAMED_ENTRIES or setting == "pool")
        for key in {**old.entries(), **new.entries()}:
            if key not in ("vars", "env") or named:
                yield from _walk((*path, key), setting if named else key, _entry(old, key), _entry(new, key))
    elif edit := _edit(setting, old, new):
        yield Loosening(".".join(path), edit, new.source if new.present else None, path)


def _entry(parent: Value, key: str) -> Value:
    return parent.entries().get(key, ABSENT)


def _edit(setting: str, old: Value, new: Value) -> str:
    if setting in _LOOSER_WHEN_ADDED:
        return _missing("adds", _items(new), _items(old))
    if setting in _LOOSER_WHEN_REMOVED:
        return _missing("drops", _items(old), _items(new))
    if not _is_looser(setting, old, new):
        return ""
    was, now = (" + ".join(_items(value)) or "not set" for value in (old, new))
    return f"{was} → {now}"


def _is_looser(setting: str, old: Value, new: Value) -> bool:
    if setting == "ignore":
        return bool(new.flag()) and not old.flag()
    if setting == "shared":
        return _SHARING.index(new.flag()) > _SHARING.index(old.flag())
    if setting == "lambda_region":  # functions may come to share a limit
        return old.present and new.present and _items(old) != _items(new)
    if setting == "database":
        return _items(new) == ["none"] != _items(old)
    was, now = _size(setting, old), _size(setting, new)
    if was is None or now is None:
        return False
    return (setting in _LOOSER_WHEN_HIGHER and now > was) or (setting in _LOOSER_WHEN_LOWER and now < was)


def _size(setting: str, value: Value) -> Count | None:
    if not value.present:
        return _WHEN_ABSENT.get(setting)
    texts = [item.removesuffix("%").replace("-", "") for item in _items(value)]  # a date counts as its digits
    if len(texts) == 1 and texts[0] in _WORDS:
        return _WORDS[texts[0]]
    return sum(map(int, texts)) if all(text.isdecimal() and len(text) < 20 for text in texts) else None


def _items(value: Value) -> list[str]:
    items = (value,) if value.text() is not None else value.elements()
    return [item.text() or item.child("chart").text() or _waived(item) or "…" for item in items]


def _waived(entry: Value) -> str:
    return " ".join(filter(None, (entry.child("file").text(), entry.child("key").text())))


def _missing(verb: str, items: list[str], others: list[str]) -> str:
    missing = [item for item in items if item not in others]
    return f"{verb} {', '.join(missing)}" if missing else ""


def _hopeful_figures(change: Change) -> Iterator[Loosening]:
    """A declaration that overrides a known figure, or ceases to. Only the calculation can tell which way that goes."""
    before, after = change.before, change.after
    for cause in change.causes:
        was, now = cause.before, cause.after
        in_config = bool(cause.source and cause.source.origin == Origin.DECLARED)
        if was and now and not was.is_open and (in_config or was.origin == Origin.DECLARED) and cause.harm < 0:
            yield Loosening(f"{cause.subject} {cause.label}", f"{was} → {now}", cause.source)
        is_declared_pooler = in_config and not cause.label
        if is_declared_pooler and before and after and after.peak.high < before.peak.high < INFINITE:
            yield Loosening(cause.subject, f"takes {after.name} from {before.peak} to {after.peak}", cause.source)
