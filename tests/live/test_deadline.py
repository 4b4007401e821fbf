import os
import socket

from connguard.live.sql import postgres


def test_the_deadline_ends_a_wait_where_a_socket_is_no_file(monkeypatch):
    monkeypatch.delattr(os, "dup")  # on Windows it refuses a socket
    ours, server = socket.socketpair()
    ours.settimeout(60)
    with ours, server, postgres._deadline(ours, 0):
        assert ours.recv(1) == b""
