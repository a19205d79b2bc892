"""Sees to a browser for `make setup`: one on PATH, else Playwright's, else the system's package."""

import os
import shlex
import shutil
import subprocess
import sys

from jamel_workbench.envs.web.chromium import find_browser
from jamel_workbench.records.errors import JamelError
from jamel_workbench.settings import load_settings

PLAYWRIGHT = [[sys.executable, "-m", "playwright", "install", "chromium", "--no-shell"]]
PACKAGES = {
    "apt-get": [["update"], ["install", "--yes", "--no-install-recommends", "chromium", "fonts-liberation"]],
    "dnf": [["install", "--assumeyes", "chromium"]],
    "pacman": [["--sync", "--noconfirm", "chromium"]],
}


def working_browser() -> str | None:
    """The browser that the workbench would use, if it starts. Playwright's may lack its system libraries."""
    try:
        browser = find_browser()
    except JamelError:
        if load_settings().browser:
            raise  # installing another would not put the setting right
        return None
    return browser if subprocess.run([browser, "--version"], capture_output=True).returncode == 0 else None


def system_commands() -> list[list[str]]:
    manager = next(filter(shutil.which, PACKAGES), None)
    sudo = ["sudo"] if manager and os.geteuid() and shutil.which("sudo") else []
    return [[*sudo, manager, *arguments] for arguments in PACKAGES[manager]] if manager else []


def ensure_browser() -> str:
    for commands in ([], PLAYWRIGHT, system_commands()):
        for command in commands:
            print(f"No working browser yet, so trying: {shlex.join(command)}", flush=True)
            subprocess.run(command)  # a failure only means that the next way is tried
        if browser := working_browser():
            return browser
    raise JamelError("No browser could be installed. Install Chromium or Chrome, and set JAMEL_BROWSER to it.")


if __name__ == "__main__":
    try:
        print(f"Browser: {ensure_browser()}")
    except JamelError as error:
        print(f"jamel: {error}", file=sys.stderr)
        sys.exit(2)
