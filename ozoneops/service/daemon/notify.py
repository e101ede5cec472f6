"""systemd's notify protocol. Outside systemd it does nothing."""

import math
import os
import socket
from contextlib import suppress


def notify(*lines: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender, suppress(OSError):
            sender.settimeout(1)
            abstract = address.startswith("@")
            sender.sendto("\n".join(lines).encode(), "\0" + address[1:] if abstract else address)


def watchdog_seconds() -> float:
    """How long systemd waits for a sign of life."""
    return int(os.environ.get("WATCHDOG_USEC", 0)) / 1e6 or math.inf
