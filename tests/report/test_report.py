"""From a run on a faulty app to a report, and tests that tell the faulty app from the fixed one."""

import json
import os
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from xml.etree import ElementTree

import pytest
from sites import tour, write_site

from jamel_workbench.analysis.report.writing import report
from jamel_workbench.envs.catalog import open_world
from jamel_workbench.envs.web.server import serve
from jamel_workbench.records.errors import JamelError

HOSTILE = "Pay'\"</pre><script>alert(1)</script>"
PAGE = f"""<button id="help">Help</button><button id="add">Add</button><input id="code" placeholder="Coupon">
<button id="pay">{HOSTILE.replace("<", "&lt;")}</button><script src="app.js"></script>"""
APP = """let items = 0, coupon = "";
help.onclick = () => document.title = "Help";
add.onclick = () => items++;
code.onchange = () => coupon = code.value;
pay.onclick = function checkOut() {
  if (items && coupon)
    throw new RangeError("No <b>discount\\x01 for " + pay.textContent);
  if (items > 9)
    document.title = "Many";
};"""
WANDERING = ["Help", HOSTILE, "Add", "Help", "Add", "Coupon", "Help", HOSTILE, "Help"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faulty")
    with open_world("web") as world:
        return tour(world, write_site(folder / "site", {"index.html": PAGE, "app.js": APP}), WANDERING, folder / "run")


@pytest.fixture(scope="module")
def made(run):
    return report(run, reach=["app.js:5"], tries=1, shrink_seconds=600)


def test_a_finding_is_mapped_and_shrunk(made):
    ((sighting, test),) = made.findings
    assert (sighting.culprit.file, sighting.culprit.line, sighting.finding.step) == ("app.js", 7, 8)
    assert [deed.split()[0] for deed in test.deeds] == ["click:", "type", "click:"]
    assert (test.shown, test.tries) == (1, 1)
    assert all("locator(" not in code for code in test.files.values())
    assert (made.routes["app.js:5"].deeds, made.routes["app.js:5"].shown) == ([], 1)


def test_the_exported_test_fails_on_the_faulty_app_and_passes_on_the_fixed_one(made, tmp_path):
    (test,) = made.page.parent.glob("tests/test_01_*.py")
    assert "jamel_workbench" not in test.read_text()
    faulty = subprocess.run([sys.executable, test], capture_output=True, text=True)
    assert faulty.stderr.endswith("AssertionError\n")
    with serve(write_site(tmp_path, {"index.html": PAGE, "app.js": APP.replace("throw ", "")})) as url:
        subprocess.run([sys.executable, test], env=os.environ | {"APP_URL": url}, check=True)


def test_the_apps_text_stays_text(made):
    page = made.page.read_text()
    assert "<script" not in page and "<b>discount" not in page and "&lt;b&gt;discount" in page
    (failure,) = ElementTree.parse(made.page.with_name("junit.xml")).iter("failure")
    assert HOSTILE in failure.get("message") and "app.js:7" in failure.text


def test_lcov_and_istanbul_name_the_real_file(made, run):
    path = str(run.parent / "site" / "app.js")
    lcov = made.page.with_name("lcov.info").read_text().splitlines()
    assert f"SF:{path}" in lcov and {"DA:7,1", "DA:9,0"} < set(lcov)
    described = json.loads(made.page.with_name("coverage-final.json").read_text())[path]
    ran = {described["statementMap"][key]["start"]["line"]: count for key, count in described["s"].items()}
    assert (ran[7], ran[9]) == (1, 0)


@pytest.mark.parametrize("root", ["", "/home/ci/shop/", "C:\\work\\shop\\", "./"])
def test_a_teams_lcov_is_read_as_people_save_it(run, tmp_path, root):
    record = f"TN:\r\nSF:{root}app.js\r\nDA:1,4,a9f\r\nDA:7,0\r\nDA:8,0\r\nDA:9,0\r\nend_of_record\r\n"
    (tmp_path / "lcov.info").write_bytes(f"\ufeff{record}{record.replace('DA:9,0', 'DA:9,2')}".encode())
    comparison = report(run, out=tmp_path, compare=tmp_path / "lcov.info", tests=0).compared["app.js"]
    assert vars(comparison) == {"both": {1}, "explorer": {7, 8}, "tests": {9}, "nobody": set()}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reach": ["app.js:9"]}, "never reached app.js:9. The nearest line that it reached is 8"),
        ({"reach": ["ap.js:1"]}, "Did you mean 'app.js'"),
        ({"reach": ["app.js"]}, "a file and a line"),
        ({"include": ["src/"]}, "matches no file"),
        ({"source": "no-such-folder"}, "no folder"),
        ({"compare": __file__}, "names no file"),
    ],
)
def test_bad_input_is_named_before_anything_is_written(run, tmp_path, options, message):
    with pytest.raises(JamelError, match=message):
        report(run, out=tmp_path / "report", **options)
    assert not (tmp_path / "report").exists()


class Recording(SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.command, self.path, self.headers["X-Key"]))
        super().do_GET()

    do_POST = do_GET

    def log_message(self, *_):
        pass


def recording_server(folder):
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Recording, directory=folder))
    server.requests = []
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def test_making_tests_keeps_secrets_and_writes_nothing(tmp_path):
    app, other = recording_server(tmp_path / "site"), recording_server(tmp_path / "site")
    page = f"""<input id="pin" name="pin"><a href="next.html">Next</a><script>
    onpagehide = () => navigator.sendBeacon("/beacon");
    pin.onchange = () => {{
      sessionStorage.pin = pin.value;
      new WebSocket(`ws://127.0.0.1:{other.server_port}`);
      fetch("/save", {{method: "POST"}}).catch(() => 0);
    }}</script>"""
    late = "<script>if (sessionStorage.pin?.length == 9) fetch('/missing')</script>"
    write_site(tmp_path / "site", {"index.html": page, "next.html": late})
    secrets = {"fields": {"pin": "open-1234"}, "headers": {"X-Key": "key-56789012"}}
    with open_world("web", screenshots=False, **secrets) as world:
        run = tour(world, f"http://127.0.0.1:{app.server_port}/", ["fill('0', '{{pin}}\\n')", "Next"], tmp_path / "run")
    assert "--field" in report(run).findings[0][1].problem

    ((sighting, test),) = report(run, tries=1, **secrets).findings
    for server in (app, other):
        server.shutdown()
        server.server_close()
    assert (sighting.finding.message, test.shown) == ("GET /missing: 404", 1)
    assert {(method, key) for method, path, key in app.requests if path != "/favicon.ico"} == {("GET", "key-56789012")}
    assert not other.requests
    written = "".join(path.read_text() for path in (run / "report").rglob("*.*"))
    assert "APP_FIELD_PIN" in written and "open-1234" not in written and "key-56789012" not in written
    assert "Cannot open" in report(run, **secrets).findings[0][1].problem


def test_a_hang_behind_a_popup_a_frame_and_a_shadow_root_gets_a_test(tmp_path):
    shadow = '<div><template shadowrootmode="open"><button onclick="while (true);">Spin</button></template></div>'
    files = {
        "index.html": "<button onclick=\"window.open('popup.html')\">Open</button>",
        "popup.html": '<iframe src="frame.html"></iframe>',
        "frame.html": shadow,
    }
    with open_world("web", screenshots=False, hang_seconds=0.5) as world:
        run = tour(world, write_site(tmp_path / "site", files), ["Open", "Spin"], tmp_path / "run")
    ((sighting, test),) = report(run, tries=1, shrink_seconds=0).findings
    assert (sighting.finding.kind, test.shown) == ("hang", 1)
    assert ".get_by_role('button', name='Spin', exact=True).click(timeout=5000)" in next(iter(test.files.values()))
