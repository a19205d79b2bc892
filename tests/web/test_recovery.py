import os
import signal
import socket
import subprocess
import sys

import psutil
import pytest

from jamel_workbench.envs.web.chromium import Chromium, find_browser
from jamel_workbench.records.errors import JamelError

FINE = "<button onclick='fine()'>Fine</button><script>function fine() {}</script>"


def kinds(outcome):
    return [finding.kind for finding in outcome.findings]


def test_faults_are_found_with_their_stacks(page):
    script = """function thrower() { null.x }
function rejecter() { Promise.reject(new Error("refused")) }
function logger() { console.error("bad", 3) }
function fetcher() { fetch("/missing?key=1"); fetch("/", { method: "POST" }) }
function timer() { setTimeout(thrower, 100) }"""
    names = ["thrower", "rejecter", "logger", "fetcher", "timer"]
    buttons = "".join(f"<button onclick='{name}()'>{name}</button>" for name in names)
    player = page(f"{buttons}<script src='app.js'></script>", {"app.js": script})
    assert not player.startup.findings
    found = [finding for name in names for finding in player.use(name).findings]
    assert [(finding.kind, finding.message[:26]) for finding in found] == [
        ("exception", "TypeError: Cannot read pro"),
        ("rejection", "Error: refused"),
        ("console", "bad 3"),
        ("request", "GET /missing: 404"),
        ("exception", "TypeError: Cannot read pro"),
    ]
    for finding, line in zip(found, [1, 2, 3, 4, 1], strict=True):
        assert finding.stack.startswith(f"    at {names[line - 1]} (/app.js:{line}:")


def test_a_404_dialogs_a_download_and_a_closed_window_each_end_their_step(page):
    html = f"""{FINE}<a href="gone.html">Gone</a> <a href="data.txt" download>Save</a>
        <a href="mailto:a@example.com">Mail</a>
        <button onclick="alert(1); print(); debugger; if (confirm('?') && prompt('?')) agreed()">Ask</button>
        <button onclick="closing(); window.close()">Close</button>
        <script>function agreed() {{}} function closing() {{}} onbeforeunload = (e) => e.preventDefault()</script>"""
    player = page(html, {"data.txt": "data"})
    assert player.functions(player.use("Ask").new) == {"agreed"}
    assert not kinds(player.use("Save")) + kinds(player.use("Mail"))
    assert player.functions(player.use("Close").new) == {"closing"}
    assert kinds(player.use("Gone")) == ["request"]
    player.do("go_back()")
    assert player.use("Fine").reward == 1


@pytest.mark.parametrize("start", ["spin()", "setInterval(spin, 10)", "(async () => { for (;;) await spin(1) })()"])
def test_an_endless_loop_is_ended_and_its_coverage_kept(page, start):
    player = page(
        f"{FINE}<button onclick='{start}'>Spin</button><script>function spin(once) {{ while (!once); }}</script>"
    )
    outcome = player.use("Spin")
    assert kinds(outcome) == ["hang"] and player.functions(outcome.new) == {"spin"}
    after = player.use("Fine")
    assert after.reward == 1 and not after.findings


def test_a_stalled_request_or_navigation_is_given_up_on(serve, visit):
    site = serve(
        {"/": f"{FINE}<button onclick='fetch(\"/stall\")'>Poll</button><a href='/stall' onclick='fine()'>Go</a>"}
    )
    site.pages["/stall"] = site.stall
    player = visit(site.url)
    player.env.window.journal.patience = 0.5
    assert not player.use("Poll").findings
    outcome = player.use("Go")
    assert [finding.message for finding in outcome.findings] == ["The server did not answer a navigation"]
    assert player.functions(outcome.new) == {"fine"} and "Fine" in player.names


def test_a_crashed_renderer_or_browser_comes_back_with_the_coverage_kept(page):
    player = page(FINE, hang_seconds=4)
    assert player.use("Fine").reward == 1
    browser = psutil.Process(player.env.chromium.pid)
    for process in browser.children(recursive=True):
        if "--type=renderer" in " ".join(process.cmdline()):
            process.kill()
    assert kinds(player.use("Fine")) == ["crash"]
    os.killpg(browser.pid, signal.SIGKILL)
    assert kinds(player.use("Fine")) == ["crash"]
    outcome = player.use("Fine")
    assert player.functions(outcome.ran) == {"fine"} and outcome.reward == 0


def test_no_browser_outlives_a_killed_run(tmp_path):
    (tmp_path / "index.html").write_text(FINE)
    program = (
        "import sys; from jamel_workbench.envs.web.world import WebWorld; world = WebWorld(screenshots=False);"
        "world.open(world.task(sys.argv[1])).reset(); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": os.environ | {"TMPDIR": str(tmp_path)}}
    with subprocess.Popen([sys.executable, "-c", program, tmp_path], **pipes) as run:
        run.stdout.readline()
        browser = psutil.Process(run.pid).children(recursive=True)
        run.kill()
    assert browser
    for _ in range(300):
        if not (browser := [each for each in psutil.wait_procs(browser, 0.1)[1] if each.status() != "zombie"]):
            break
    assert not browser


def test_a_dead_url_and_a_wrong_browser_get_one_clear_line(visit):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(JamelError, match=r"Cannot open .* Check that its server is running"):
            visit(f"http://127.0.0.1:{unused.getsockname()[1]}")
    with pytest.raises(JamelError, match="is not a program"):
        find_browser("no-such-browser")
    broken = Chromium("false")
    with pytest.raises(JamelError, match="did not start"):
        broken.run(broken.root())
    broken.close()
