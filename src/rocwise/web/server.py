"""Serving the page on this computer alone."""

import contextlib
import os
import socket
import threading
import webbrowser
from types import FrameType

import uvicorn

from rocwise.core.errors import InputError
from rocwise.web.app import create_app

HOST = "127.0.0.1"
USUAL_PORT = 8765


def listen(port: int | None) -> socket.socket:
    """Open the port. Without one, the usual port, or any free one if that is taken."""
    if port is None:
        with contextlib.suppress(OSError):
            return socket.create_server((HOST, USUAL_PORT))
    try:
        return socket.create_server((HOST, port or 0))
    except OSError as error:
        raise InputError(
            f"Port {port} is in use or not allowed. Choose another, or leave it out.", "port"
        ) from error


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # There is nothing to save, and a gentler exit would wait for every analysis to finish.
        # The workers end when their input closes.
        os._exit(0)


def create_server() -> uvicorn.Server:
    # No access log: addresses hold the tokens of users' data.
    return _Server(uvicorn.Config(create_app(), log_level="warning", access_log=False, ws="none"))


def serve(port: int | None, *, browser: bool) -> None:
    """Serve until interrupted."""
    listener = listen(port)
    address = f"http://{HOST}:{listener.getsockname()[1]}/"
    server = create_server()
    print(f"rocwise is at {address}", flush=True)
    print("Your data stay on this computer. Press Ctrl+C to stop.", flush=True)
    if browser:
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
    with contextlib.suppress(KeyboardInterrupt):
        server.run([listener])
