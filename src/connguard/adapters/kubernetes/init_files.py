"""Scratch volumes in which an init container leaves a configuration file."""

import posixpath
import re

from connguard.model.values import List, Map, Scalar, Unknown, Value

_CONFIGURES = r"\.(?:conf|cnf|ini)\b"
# A whole command that copies one file, and at most fills in placeholders such as a password.
_FILLS_IN = r"""sed(?:\s+(?:-e\s+)?["']s(?P<mark>[/|#])\\*(?:\$|\{\{|__|@|<)(?:(?!(?P=mark)).)*(?P=mark)[^"';]*["'])+"""
_COPIES = rf"(?:\S*sh -c )?(?:cp|cat|envsubst\s*<|{_FILLS_IN})\s*(?P<source>/[\w./-]+)\s*>?\s*(?P<target>/[\w./-]+)\s*"


def written_by(init: Value, volumes: dict[str, Value]) -> dict[str, Value]:
    command = " ".join(word.spelling() for field in ("command", "args") for word in init.child(field).elements())
    if not re.search(_CONFIGURES, command):
        return {}
    mounts = init.child("volumeMounts").elements()
    names = {mount.child("mountPath").spelling().rstrip("/"): mount.child("name").spelling() for mount in mounts}
    written: dict[str, Value] = {
        name: Unknown(f"volume {name}", "is written by an init container", init.source)
        for name in names.values()
        if name in volumes and "emptyDir" in volumes[name].entries()
    }
    if copy := re.fullmatch(_COPIES, command):
        (origin, key), (folder, file) = posixpath.split(copy["source"]), posixpath.split(copy["target"])
        held = volumes.get(names.get(origin, ""), Value()).child("configMap")
        if names.get(folder) in written and held.entries() and not held.child("items").present:
            items = List([Map({"key": Scalar(key), "path": Scalar(file)})])
            written[names[folder]] = Map({"configMap": Map({**held.entries(), "items": items}, held.source)})
    return written
