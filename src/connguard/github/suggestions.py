"""Remedies that fall on changed lines, as a review whose suggestions can be applied with a click."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from connguard.edits.literals import edited, find_literal
from connguard.files.diffs import Diff
from connguard.files.tree import Tree
from connguard.github.api import Api
from connguard.model.remedies import Edit
from connguard.model.result import Offer
from connguard.report.excerpts import excerpt
from connguard.report.markdown_remedies import suggestion

_MOST = 20  # in one review


class Suggestion(NamedTuple):
    path: str
    line: int  # in the branch's own commit
    marker: str
    body: str


def suggestions(offers: Sequence[Offer], tree: Tree, base: Diff, tip: Diff) -> list[Suggestion]:
    """A remedy is suggested whole or not at all, and a line gets one suggestion."""
    chosen: dict[tuple[str, int], Suggestion] = {}
    for offer in offers:
        edits = offer.remedy.edits
        if offer.remedy.starves or not offer.remedy.edits_literals or len(chosen) + len(edits) > _MOST:
            continue
        files = edited(tree, edits) if all(_is_suggestible(edit, tree, base, tip) for edit in edits) else None
        parts = [_suggest(offer, edit, files, tip) for edit in edits] if files else []
        if not any(part[:2] in chosen for part in parts):
            chosen.update({(part.path, part.line): part for part in parts})
    return list(chosen.values())


def _is_suggestible(edit: Edit, tree: Tree, base: Diff, tip: Diff) -> bool:
    """GitHub takes only lines of the diff. One that holds more than the setting may hold a credential."""
    source = edit.setting.source
    if source is None or not base.has_changed(source) or tip.has_changed(source):
        return False
    line = _line(tree.read_bytes(source.file), source.line)
    span = find_literal(line.encode(), edit.setting) if line.isascii() else None
    return span is not None and excerpt(line, *span)[0] == line.strip()


def _suggest(offer: Offer, edit: Edit, files: dict[str, bytes], tip: Diff) -> Suggestion:
    source = edit.setting.source
    assert source
    line = _line(files[source.file], source.line)
    digest = hashlib.sha256(ascii((source.file, offer.remedy.summary, line)).encode()).hexdigest()[:16]
    marker = f"<!-- connguard suggestion {digest} -->"
    return Suggestion(source.file, tip.in_commit(source).line, marker, f"{marker}\n{suggestion(offer, line)}")


def _line(content: bytes, number: int) -> str:
    return b"".join(content.split(b"\n")[number - 1 : number]).removesuffix(b"\r").decode(errors="replace")


def post_review(api: Api, pull_request: str, commit: str, wanted: Sequence[Suggestion]) -> None:
    """`pull_request` is its path in the API. What an earlier run suggested is not suggested again."""
    if not wanted:
        return
    posted = {str(comment.get("body")).partition("\n")[0].strip() for comment in api.pages(f"{pull_request}/comments")}
    comments = [
        {"path": path, "line": line, "side": "RIGHT", "body": body}
        for path, line, marker, body in wanted
        if marker not in posted
    ]
    if comments:
        body = "These edits would bring the connections within budget."
        review = {"commit_id": commit, "event": "COMMENT", "body": body, "comments": comments}
        api.call("POST", f"{pull_request}/reviews", review)
