import shutil
import subprocess
import sys
from pathlib import Path
from runpy import run_path

import pytest

from jamel_workbench.records.errors import JamelError

ROOT = Path(__file__).parents[1]


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-c", "from jamel_workbench.cli.main import main; main()", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "eval" in done.stdout and "typer" in imported
    assert not imported & {"torch", "transformers", "playwright", "gradio", "plotly", "scipy", "sklearn"}


def test_the_web_world_imports_without_playwright():
    program = "import sys; sys.modules['playwright'] = None; import jamel_workbench.envs.web.world"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_the_export_check_sees_edits_orphans_and_missing_modules(tmp_path):
    for name in ("pyproject.toml", "nbs/records/errors.ipynb", "nbs/records/code.ipynb", "nbs/records/run.ipynb"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    records = tmp_path / "jamel_workbench" / "records"
    records.mkdir(parents=True)
    for folder in (records, records.parent):
        (folder / "__init__.py").touch()
    for name in ("errors.py", "code.py", "step.py"):
        shutil.copy(ROOT / "jamel_workbench" / "records" / name, records)
    with (records / "code.py").open("a") as module:
        module.write("EDITED = True\n")
    found = run_path(ROOT / "tools" / "check_export.py")["differences"](tmp_path)
    assert [line.removeprefix("jamel_workbench/records/").split(";")[0] for line in found] == [
        "code.py: differs from its notebook",
        "run.py: differs from its notebook",
        "step.py: has no notebook",
    ]


def test_setup_falls_back_to_the_systems_package_and_stops_at_a_wrong_setting(tmp_path, monkeypatch):
    def program(name, script):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)

    program("browser", "true")
    program("sudo", '"$@"')
    program("apt-get", f'[ "$1" = install ] && {shutil.which("cp")} {tmp_path}/browser {tmp_path}/chromium')
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path))
    monkeypatch.delenv("JAMEL_BROWSER", raising=False)
    ensure_browser = run_path(ROOT / "tools" / "ensure_browser.py")["ensure_browser"]
    ensure_browser.__globals__["PLAYWRIGHT"][:] = [[shutil.which("false", path="/usr/bin:/bin")]]
    assert ensure_browser() == str(tmp_path / "chromium")
    monkeypatch.setenv("JAMEL_BROWSER", "no-such-browser")
    with pytest.raises(JamelError, match="no-such-browser"):
        ensure_browser()
