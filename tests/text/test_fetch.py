"""`jamel data fetch`, against a local server only."""

import shutil
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler

import pytest
from text_data import make_alfworld, make_search, make_webshop, serving, write
from typer.testing import CliRunner

from jamel_workbench.cli.data import app
from jamel_workbench.envs.text.fetch import SOURCES, fetch
from jamel_workbench.records.errors import JamelError


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != ".lock")
    return {path.relative_to(folder): path.read_bytes() for path in files if path.suffix != ".zip"}


@pytest.fixture
def mirror(tmp_path):
    served = make_search(make_webshop(make_alfworld(tmp_path / "mirror")))
    for path in (served / "alfworld/json_2.1.1", served / "search/wiki18_100w.jsonl"):
        shutil.make_archive(path, "zip", path.parent, path.name)
    with serving(partial(SimpleHTTPRequestHandler, directory=served)) as origin:
        yield origin


def test_every_data_set_arrives_whole_with_progress(mirror, tmp_path):
    reports = []
    write(tmp_path / "data/.fetching-killed/download", "half")
    for name in SOURCES:
        fetch(name, mirror=mirror, progress=lambda *report: reports.append(report))
    assert contents(tmp_path / "data") == contents(tmp_path / "mirror")
    assert sum(done == total for _, done, total in reports) == sum(map(len, SOURCES.values()))


def test_a_second_try_gets_only_what_is_missing(mirror, tmp_path):
    late = tmp_path / "mirror/webshop/items_human_ins.json"
    late.rename(tmp_path / "aside")
    with pytest.raises(JamelError, match="404"):
        fetch("webshop", mirror=mirror)
    (tmp_path / "aside").rename(late)
    printed = [CliRunner().invoke(app, ["data", "fetch", "webshop", "--mirror", mirror]).stdout for _ in range(2)]
    assert printed == [f"Fetched {tmp_path}/data/webshop/{late.name}\n", "The data folder already has webshop.\n"]


@pytest.mark.parametrize(
    ("name", "body", "length", "reason"),
    [
        ("webshop", b'[{"asin"', 900, "8 of 900 bytes"),
        ("webshop", b"<html>Sign in", 13, "not JSON"),
        ("alfworld", b"<html>Sign in", 13, "not a zip"),
        ("alfworld", b"PK\x05\x06" + bytes(18), 22, "holds no json_2.1.1"),
    ],
)
def test_a_bad_download_leaves_nothing(tmp_path, name, body, length, reason):
    class Host(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Length", length)
            self.end_headers()
            self.wfile.write(body)

    with serving(Host) as origin, pytest.raises(JamelError, match=reason):
        fetch(name, mirror=origin)
    assert [path.name for path in (tmp_path / "data").iterdir() if path.name != ".lock"] == []
