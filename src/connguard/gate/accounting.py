"""Whether the fleet accounts for a raised size."""

import posixpath
from collections.abc import Sequence
from functools import cached_property

from connguard.assemble.clients import RULED_OUT, UNSEEN
from connguard.catalog.sizes import Sort, is_no_client
from connguard.clients.settings.unread_inputs import makes_a_server, settings_among
from connguard.containers import images
from connguard.files.tree import is_within
from connguard.formats.sizes import Size
from connguard.gate import Edit, figures
from connguard.gate.caps import Caps
from connguard.gate.ceilings import leaves_room
from connguard.gate.declarations import STANDS_FOR, Standing
from connguard.gate.owners import Owners, file_of
from connguard.gate.probes import Probes
from connguard.gate.raises import Raise, amount
from connguard.gate.relevance import COUNTS
from connguard.gate.signs import shows
from connguard.gate.text import Text
from connguard.gate.waivers import Waivers
from connguard.model.findings import Kind
from connguard.model.fleet import Client, Server
from connguard.model.patterns import regex
from connguard.model.rules import Rule
from connguard.model.values import Value

_OF_SERVERS = Sort.CEILING | Sort.INSTANCE_CLASS
_IMAGE = regex(r"""\bimage["']?\s?[:=]\s*["']?([\w./:@-]+)""")


class Accounts:
    def __init__(self, edit: Edit, standings: Sequence[Standing]) -> None:
        self.config, self.standings = edit.after.config, standings
        self.environments = [env.name for env in edit.after.result.environments]
        self._edit, self._waivers, self._probes = edit, Waivers(edit), Probes(edit)
        self._fleets = [env.fleet for env in edit.after.result.environments]
        self._old_fleets = [env.fleet for env in edit.before.result.environments]
        self._owners = Owners(self._fleets)
        self._cited = figures.cited(figure for fleet in self._fleets for figure in figures.watched(fleet))
        self._declared = {(each.after.id, each.after.key) for each in standings}
        self._caps = Caps(edit.after, self._owners, self._cited, self._declared)

    def is_waived(self, outgrown: Standing) -> bool:
        _, setting = outgrown.outgrown_by() or (None, None)
        return bool(setting and setting.source and self._waivers.lists(setting.source.file, (setting.label,)))

    def explain(self, change: Raise) -> bool:
        """The cheap reasons come first."""
        size, file = change.size, change.file
        is_waived = self._waivers.cover(file.path, size.path, file.text)
        if is_waived or self._is_cited(change) or self._is_out_of_scope(size, file):
            return True
        if not change.before and size.sort & _OF_SERVERS and leaves_room(size, file, self._edit.after.result):
            return True
        owners = self.owners_of(change)
        if self._is_declared(change, owners) or self._is_no_clients(size, file, owners):
            return True
        if self._caps.is_bounded(size, file, owners):
            return True
        if not change.after:
            return False
        return self._caps.is_overridden(size, file, owners) or self._probes.feeds_a_figure(size)

    def owners_of(self, change: Raise) -> list[Client]:
        certain = self._owners.certain(change.size, change.file) if change.after else []
        return certain or self._owners.by_name(change.size, change.file)

    def _is_cited(self, change: Raise) -> bool:
        """By a sum, or by what a declaration replaces, which is compared by itself."""
        cited = self._cited if change.after else self._cited_before
        leaves = cited.get(figures.line_of(change.size.source), ())
        if change.size.sort is Sort.INSTANCE_CLASS:
            return any(not leaf.is_open for leaf in leaves)
        return figures.holds(leaves, change.size.number)

    @cached_property
    def _cited_before(self) -> figures.Cited:
        return figures.cited(figure for fleet in self._old_fleets for figure in figures.watched(fleet))

    def _is_out_of_scope(self, size: Size, file: Text) -> bool:
        """Source is sought in the whole repository, and deployment files only below the scanned paths."""
        if file.path in self._not_deployed and shows("compose", file.path):
            return True  # any other such file is only guessed to be idle: a buildpack may run the Procfile
        if any(is_within(file.path, top) for top in self._edit.scanned or (".",)):
            return False
        if any(client.code and is_within(file.path, client.code) for client in self._owners.counted):
            return False
        may_be_its_source = Sort.POOL in size.sort and any(not client.code for client in self._owners.counted)
        return not (may_be_its_source or file.path in self._edit.after.tree.opened)

    @cached_property
    def _not_deployed(self) -> set[str]:
        return {each.subject for each in self._edit.after.result.findings if each.rule is Rule.NOT_DEPLOYED}

    def standing_for(self, size: Size, owners: Sequence[Client]) -> list[Standing]:
        """The declarations that may stand for a size: its owners', or with no owner in sight any of its sort."""
        ids = {client.id for client in owners}
        fitting = [each for each in self.standings if STANDS_FOR.get(each.after.key, Sort.NONE) & size.sort]
        is_open = not ids or size.sort & _OF_SERVERS
        return [each for each in fitting if is_open or each.after.id in ids or each.after.section == "poolers"]

    def _is_declared(self, change: Raise, owners: Sequence[Client]) -> bool:
        size = change.size
        number = None if change.after is None or size.sort is Sort.SWITCH or size.number is None else amount(size)
        only_spells_it_out = bool(owners) and change.before is None
        for standing in self.standing_for(size, owners):
            if (standing.follows_suit or only_spells_it_out) and standing.allows(number):
                return True
            if standing.has_a_new_reason and (owners or standing.is_ceiling):
                return True
        if owners or size.sort & _OF_SERVERS:
            return False
        growth = number - (amount(change.before) if change.before else 0) if number else 1
        return figures.others(self._fleets) - figures.others(self._old_fleets) >= max(growth, 1)

    def _is_no_clients(self, size: Size, file: Text, owners: Sequence[Client]) -> bool:
        block = file.block_of(size)
        if size.sort & _OF_SERVERS:
            return self._has_a_written_ceiling(size, file)
        if size.sort & COUNTS and (self._servers_around(size, file) or shows("other_scalers", block)):
            return True
        if owners and not any(map(self._may_connect, owners)):
            is_certain = any(client.why == RULED_OUT for client in owners) or self._owners.certain(size, file)
            return bool(is_certain) or not shows("sql", block)
        if is_no_client(posixpath.basename(file.path)) and not shows("sql", block):
            return True  # such as the nginx.conf beside a client
        if owners or shows("sql", block):
            return False
        names = (*posixpath.splitext(file.path)[0].split("/")[-3:], *size.path)
        if is_no_client(*names[:-1]) or shows("front_ends", " ".join(names)):
            return True
        if shows("of_requests", ".".join(size.path)) and not shows("runners", file.path, block):
            return True
        used = _IMAGE.findall(block)
        return bool(used) and all(images.is_bystander(image) or images.is_web_server(image) for image in used)

    def _servers_around(self, size: Size, file: Text) -> list[Server]:
        """Those that its block defines, and does not only name, unless it defines a client too."""
        lines = file.lines_around(size)
        servers = (server for fleet in self._fleets for server in fleet.servers.values())
        defined = (each for each in servers if each.machine or (each.engine and not each.match))
        around = [
            each for each in defined if each.source and each.source.file == file.path and each.source.line in lines
        ]
        return [] if any(client.connections for client in self._owners.around(size, file)) else around

    def _has_a_written_ceiling(self, size: Size, file: Text) -> bool:
        """A smaller class leaves a `max_connections` that the files set as it is."""
        servers = self._servers_around(size, file) if size.sort is Sort.INSTANCE_CLASS else []
        return bool(servers) and all(
            each.ignored or (not each.max_connections.is_open and (each.id, "max_connections") not in self._declared)
            for each in servers
        )

    def _may_connect(self, client: Client) -> bool:
        if client.connections or client.why == RULED_OUT:
            return bool(client.connections)
        if client.why.endswith(UNSEEN) and _mentions_sql(client.settings[0]):
            return True
        # A module with no variables may run or scale what the one beside it defines.
        is_a_part = client.kind == "module" and any(
            other.kind == "module" and not self._caps.is_read(other, COUNTS) and file_of(other) == file_of(client)
            for other in self._owners.counted
        )
        return client.id in self._in_doubt or (is_a_part and not is_no_client(client.name))

    @cached_property
    def _in_doubt(self) -> set[str]:
        """Those that the base counted, and those that a gap is about."""
        counted = {client.id for fleet in self._old_fleets for client in fleet.clients if client.connections}
        return counted | {each.subject for each in self._edit.after.result.findings if each.kind is Kind.GAP}


def _mentions_sql(inputs: Value) -> bool:
    """Short of a sign that makes a client. What cannot be read is not known to be none, then."""
    return not makes_a_server(inputs) and any(shows("sql", name) for name in settings_among(inputs))
