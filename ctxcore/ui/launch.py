"""Starts the app's server. Its safe defaults are in .streamlit/config.toml."""

import os
from pathlib import Path

from streamlit.web import cli

from ctxcore.ui.home import FORMAT_VARIABLE, HOME, LOG_VARIABLE, ROOT_VARIABLE

_EVERY_INTERFACE = ("0.0.0.0", "::")


def launch(
    log: Path | None, format: str | None, host: str, port: int | None, root: Path | None
) -> None:
    os.environ[LOG_VARIABLE] = str(log.resolve()) if log else ""
    os.environ[FORMAT_VARIABLE] = format or ""
    os.environ[ROOT_VARIABLE] = str(root.resolve()) if root else ""
    cli.main(["run", str(HOME / "app.py"), *server_flags(host, port)], prog_name="ctxinspect")


def server_flags(host: str, port: int | None) -> list[str]:
    """Flags, because they outrank the user's own Streamlit settings and environment."""
    everywhere = host in _EVERY_INTERFACE
    names = ["*"] if everywhere else dict.fromkeys([host, "localhost", "127.0.0.1"])
    return [
        f"--server.address={host}",
        *(f"--server.allowedHosts={name}" for name in names),
        # Without this, a headless server on every interface looks up its external address.
        f"--browser.serverAddress={'localhost' if everywhere else host}",
        "--browser.gatherUsageStats=false",
        *([f"--server.port={port}"] if port else []),
    ]
