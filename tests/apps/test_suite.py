import io
import json
import sys
import tarfile
import zipfile

import pytest
from typer.testing import CliRunner

from jamel_workbench.cli.apps import app as command_line
from jamel_workbench.envs.web import suite as module
from jamel_workbench.envs.web.suite import fetch, fetch_all, find_app, integrity_of, suite
from jamel_workbench.records.errors import JamelError


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("JAMEL_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Makes an app whose archive a stand-in for npm hands out, noting each download."""

    def publish(*names):
        archive = tmp_path / "app.tgz"
        with tarfile.open(archive, "w:gz") as tar:
            link = tarfile.TarInfo("package/dist/link")
            link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
            tar.addfile(link)
            for name in names:
                member = tarfile.TarInfo(name)
                member.size = 2
                tar.addfile(member, io.BytesIO(b"hi"))
        copy = "import shutil, sys; shutil.copy(sys.argv[1], '.'); open(sys.argv[2], 'a').write('x')"
        command = [sys.executable, "-S", "-c", copy, archive, tmp_path / "downloads"]
        monkeypatch.setattr(module, "_download_command", lambda app: command)
        changes = {"integrity": integrity_of(archive, "sha512"), "root": "package/dist"}
        return find_app("jkanban").model_copy(update=changes)

    return publish


def left_in_cache(app):
    return [path for path in app.folder.parent.iterdir() if path.suffix != ".lock"]


def test_splits_share_no_package_with_the_test_apps():
    held_out = {app.package for app in suite("test")}
    assert len(held_out) == 7 and len({app.name for app in suite()}) == len(suite())
    assert not held_out & {app.package for app in suite("train") + suite("validation")}
    assert sum(not app.extra for app in suite()) == 26


def test_only_plain_files_under_the_root_are_unpacked_and_only_once(publish, tmp_path):
    app = publish("package/dist/index.html", "package/dist/link/through.txt", "package/other.js")
    assert [error for _, error in fetch_all([app] * 4)] == [None] * 4
    assert (fetch(app) / "index.html").read_text() == "hi" and (tmp_path / "downloads").read_text() == "x"
    assert sorted(path.name for path in app.folder.rglob("*")) == ["index.html", "link", "through.txt"]
    assert not (tmp_path / "through.txt").exists() and left_in_cache(app) == [app.folder]


def test_a_wrong_hash_leaves_nothing(publish):
    app = publish("package/dist/index.html").model_copy(update={"integrity": "sha512-AAAA"})
    with pytest.raises(JamelError, match="pinned hash"):
        fetch(app)
    assert left_in_cache(app) == []


def test_a_path_that_climbs_out_leaves_nothing(publish):
    app = publish("package/dist/index.html", "package/dist/../../escaped.txt")
    with pytest.raises(JamelError, match="unsafe path"):
        fetch(app)
    assert left_in_cache(app) == []


def test_a_wheel_comes_through_the_real_pip(tmp_path, monkeypatch):
    wheel = tmp_path / "toy-1.0-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("toy/html/index.html", "hi")
        archive.writestr("toy-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: toy\nVersion: 1.0\n")
        archive.writestr("toy-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    changes = {"package": "toy", "version": "1.0", "root": "toy/html", "integrity": integrity_of(wheel, "sha256")}
    assert (fetch(find_app("drawio").model_copy(update=changes)) / "index.html").read_text() == "hi"


def test_a_failed_download_gives_the_clients_reason_on_one_line(monkeypatch):
    command = [sys.executable, "-S", "-c", "raise SystemExit('not\\nfound')"]
    monkeypatch.setattr(module, "_download_command", lambda app: command)
    with pytest.raises(JamelError, match=r"Cannot download jkanban 1\.3\.1 from npm \(not found\)"):
        fetch(find_app("jkanban"))


def test_the_commands(monkeypatch):
    listed = json.loads(CliRunner().invoke(command_line, ["apps", "list", "--split", "test", "--json"]).stdout)
    assert [entry["fetched"] for entry in listed] == [False] * 7
    assert "jsoneditor" in CliRunner().invoke(command_line, ["apps", "list"]).stdout
    monkeypatch.setenv("PATH", "")
    result = CliRunner().invoke(command_line, ["apps", "fetch", "jkanban"])
    assert result.exit_code == 2 and "needs npm" in result.stderr
