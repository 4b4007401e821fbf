"""The cache between runs: an SQLite file of encrypted entries for each repository. No failure here fails a scan."""

import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from hashlib import sha256, sha512
from pathlib import Path
from threading import Lock

from nacl.exceptions import CryptoError
from nacl.secret import SecretBox

from connguard.cache import attached
from connguard.cache.stamp import stamp

FOLDER_BYTES = 256_000_000
FOLDER_FILES = 200
FILE_BYTES = 64_000_000
_SCHEMA = """
    PRAGMA auto_vacuum = FULL;
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS entries (name BLOB PRIMARY KEY, used REAL, sealed BLOB);
"""
_TRIM = """
    DELETE FROM entries WHERE name IN (
        SELECT name FROM (SELECT name, sum(length(sealed)) OVER (ORDER BY used DESC, rowid DESC) AS total FROM entries)
        WHERE total > ?
    )
"""


@contextmanager
def on_disk(folder: Path, repositories: Sequence[Path]) -> Iterator[None]:
    try:
        entries = Entries(folder, repositories[0]) if _is_safe(folder, repositories) else None
    except (OSError, sqlite3.Error):
        entries = None
    if entries is None:
        yield
        return
    with closing(entries), attached(entries):
        yield


def _is_safe(folder: Path, repositories: Sequence[Path]) -> bool:
    """Whoever knows an input can forge its entry, so neither a scanned repository nor another user may write here."""
    homes = {os.path.realpath(repository) for repository in repositories}
    steps = (folder, *folder.parents, *Path(os.path.realpath(folder)).parents)
    if any(os.path.realpath(step) in homes for step in steps):
        return False
    folder.mkdir(0o700, parents=True, exist_ok=True)
    status = folder.stat()
    return os.name != "posix" or (status.st_uid == os.getuid() and not status.st_mode & 0o022)


class Entries:
    """A parsed or rendered file may hold a credential, so an entry's key is made from its input."""

    def __init__(self, folder: Path, repository: Path) -> None:
        self._path = folder / sha256(os.fsencode(repository)).hexdigest()[:32]
        self._path.touch(0o600)
        self._database = sqlite3.connect(self._path, timeout=1, check_same_thread=False)
        self._lock = Lock()  # renders run in threads
        self._stamp = stamp()
        self._used: list[bytes] = []
        self._new: dict[bytes, bytes] = {}

    def _name_and_box(self, key: bytes) -> tuple[bytes, SecretBox]:
        digest = sha512(self._stamp + key).digest()
        return digest[:32], SecretBox(digest[32:])

    def get(self, key: bytes) -> bytes | None:
        name, box = self._name_and_box(key)
        with self._lock, suppress(sqlite3.Error, CryptoError, UnicodeError):
            if name in self._new:
                return box.decrypt(self._new[name])
            for (sealed,) in self._database.execute("SELECT sealed FROM entries WHERE name = ?", (name,)).fetchall():
                self._used.append(name)
                return box.decrypt(sealed)
        return None

    def put(self, key: bytes, content: bytes) -> None:
        name, box = self._name_and_box(key)
        self._new[name] = bytes(box.encrypt(content))

    def close(self) -> None:
        with suppress(OSError):
            try:
                with closing(self._database):
                    if self._new:
                        self._save()
            except (sqlite3.Error, UnicodeError, MemoryError) as error:
                if getattr(error, "sqlite_errorcode", 0) != sqlite3.SQLITE_BUSY:
                    self._path.unlink()  # it is damaged, and the next run starts anew

    def _save(self) -> None:
        now = time.time()
        self._database.executescript(_SCHEMA)
        with self._database as database:
            database.executemany("UPDATE entries SET used = ? WHERE name = ?", ((now, name) for name in self._used))
            rows = ((name, now, sealed) for name, sealed in self._new.items())
            database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)
            if self._path.stat().st_size + sum(map(len, self._new.values())) > FILE_BYTES:
                database.execute(_TRIM, (FILE_BYTES * 3 // 4,))
        _prune(self._path.parent)


def _prune(folder: Path) -> None:
    """The files that were used longest ago go first."""
    files = sorted(((path.lstat(), path) for path in folder.iterdir()), key=lambda file: -file[0].st_mtime_ns)
    total = 0
    for count, (status, path) in enumerate(files, 1):
        total += status.st_size
        if total > FOLDER_BYTES or count > FOLDER_FILES:
            with suppress(OSError):
                path.unlink()
