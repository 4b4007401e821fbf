"""A real Pgpool-II on a free loopback port."""

import signal
import socket
from contextlib import contextmanager

from support.servers import HOST, Server, find_program, free_port, running, server_folder


def configuration(host, port, /, **settings):
    settings = {"backend_hostname0": host, "backend_port0": port, "backend_clustering_mode": "raw", **settings}
    return "".join(f"{name} = '{value}'\n" for name, value in settings.items())


@contextmanager
def pgpool(upstream, **settings):
    program, server = find_program("pgpool"), Server("postgresql", free_port(), upstream.user, upstream.database)
    with server_folder() as folder:
        places = {"socket_dir": folder, "pcp_socket_dir": folder, "logdir": folder, "pid_file_name": folder / "pid"}
        ports = {"listen_addresses": HOST, "port": server.port, "pcp_listen_addresses": "", "pcp_port": free_port()}
        text = configuration(HOST, upstream.port, **settings, **places, **ports, pool_passwd="")
        (folder / "pgpool.conf").write_text(text)
        (folder / "pcp.conf").touch()
        command = [program, "-n", "-f", folder / "pgpool.conf", "-F", folder / "pcp.conf"]
        with running(command, folder, lambda: socket.create_connection((HOST, server.port)), signal.SIGINT):
            yield server
