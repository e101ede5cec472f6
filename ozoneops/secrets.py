"""Tokens and passwords, which live outside the configuration and stay out of every message."""

import os
from pathlib import Path
from urllib.parse import quote, quote_plus

from ozoneops.errors import UsageError

MOST_BYTES = 4096

_seen: set[str] = set()


def variable_for(name: str) -> str:
    return f"OZONEOPS_{name.upper()}"


def read_secret(name: str, file: Path | None = None) -> str | None:
    """The secret `name`, such as "ads_token", from the first place that has it.

    The places: $OZONEOPS_ADS_TOKEN, the configured `file`, and systemd's credential of that name.
    """
    secret = os.environ.get(variable_for(name), "").strip()
    if not secret and (path := file or _credential(name)):
        secret = _read(name, path)
    if not secret:
        return None
    _seen.update((secret, quote(secret), quote_plus(secret)))
    return secret


def redact(text: str) -> str:
    """`text` without any secret that this process has read."""
    for secret in sorted(_seen, key=len, reverse=True):
        text = text.replace(secret, "[secret]")
    return text


def _credential(name: str) -> Path | None:
    folder = os.environ.get("CREDENTIALS_DIRECTORY")
    return Path(folder, name) if folder and Path(folder, name).exists() else None


def _read(name: str, path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}; it should hold the secret {name}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path}: not UTF-8 text; it should hold the secret {name}") from None
    if len(text) > MOST_BYTES or len(text.strip().splitlines()) > 1:
        raise UsageError(f"{path}: it should hold the secret {name} alone, on one line")
    return text.strip()
