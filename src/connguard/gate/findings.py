"""An unfollowed size in words, with the config that closes it."""

import json
import posixpath

from connguard.catalog.sizes import Sort
from connguard.clients.settings.likely_numbers import pointer_to
from connguard.gate.accounting import Accounts
from connguard.gate.declarations import STANDS_FOR, Standing
from connguard.gate.raises import Raise
from connguard.model.findings import Declaration, Finding, gap
from connguard.model.names import key_of
from connguard.model.rules import Rule
from connguard.units.path_words import environment_in

_OR_WAIVE = "If it opens no connection, list it under not_sizes with a reason."


def of_outgrown(standing: Standing) -> Finding:
    declared, (was, now) = standing.after, standing.outgrown_by() or (None, standing.after.found)
    label = now.label or declared.key
    moved = f"goes from {was} to {now}" if was else f"is now {now}"
    message = f"{declared.name}: {label} {moved}, but the config still has {declared.key} {declared.figure}."
    if declared.reason:
        message += " Its reason was given for the earlier figure, so correct it or give a new one."
    closing = Declaration(declared.section, declared.name, ((declared.key, "N"),))
    return gap(
        Rule.UNFOLLOWED_SIZE, f"{declared.id}/{declared.key}", message, now.source or declared.figure.source, closing
    )


def of_raise(change: Raise, accounts: Accounts) -> Finding:
    size, owners = change.size, accounts.owners_of(change)
    names = {key_of(client) for client in owners}
    standings = accounts.standing_for(size, owners)
    key = next((key for key in ("instances", "pool", "processes") if STANDS_FOR[key] & size.sort), "")
    if len({(each.after.name, each.after.key) for each in standings}) == 1:
        declared = standings[0].after
        message = f"{_moved(change)}, but the config still has {declared.key} {declared.figure} for {declared.name}."
        closing = Declaration(
            declared.section, declared.name, ((declared.key, _value(change, declared.section, accounts)),)
        )
        message += f" {_OR_WAIVE}"
    elif len(names) == 1 and key and not size.sort & (Sort.THREADS | Sort.SWITCH):
        message = f"{_moved(change)}, and no figure of {owners[0].name} follows it. {_OR_WAIVE}"
        closing = Declaration("workloads", names.pop(), ((key, _value(change, "workloads", accounts)),))
    else:
        advice = "Declare the figure that it sets, or say why it opens no connection."
        message, closing = f"{_moved(change)}, and no figure follows it. {advice}", _waiver(change, accounts)
    subject = f"{size.source.file}:{'.'.join(size.path)}"
    finding = gap(Rule.UNFOLLOWED_SIZE, subject, message, size.source, closing)
    named = environment_in(size.source.file)
    finding.environment = named if named in accounts.environments else ""
    return finding


def _moved(change: Raise) -> str:
    was, now, path = change.before, change.after, change.size.path
    key = path[-1] if len(path[-1]) > 7 or path[-1].startswith("-") else ".".join(path[-2:])
    if was and now:
        return f"{key} goes from {was.text} to {now.text}"
    return f"{key} is added as {now.text}" if now else f"{key} is no longer {change.size.text}"


def _value(change: Raise, section: str, accounts: Accounts) -> str:
    can_point = (
        change.after and section == "workloads" and not change.size.sort & (Sort.SWITCH | Sort.THREADS | Sort.SURGE)
    )
    return (can_point and pointer_to(change.size, accounts.config)) or "N"


def _waiver(change: Raise, accounts: Accounts) -> Declaration:
    file = posixpath.relpath(change.size.source.file, accounts.config.folder)
    file, key = (json.dumps(text, ensure_ascii=False) for text in (file, ".".join(change.size.path[-2:])))
    entry = f'[{{file: {file}, key: {key}, reason: "<why it opens no connection>"}}]'
    return Declaration("", "", (("not_sizes", entry),))
