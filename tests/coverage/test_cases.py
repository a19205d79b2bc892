"""Faults that users of other coverage tools have met, through the real web environment."""

import base64
import json

import pytest
from sites import tour, write_site

from jamel_workbench.analysis.report.sources import choose_files, read_files
from jamel_workbench.coverage.files import NEVER
from jamel_workbench.envs.catalog import open_world
from jamel_workbench.store.reader import Run


@pytest.fixture(scope="module")
def world():
    with open_world("web", screenshots=False) as world:
        yield world


@pytest.fixture
def play(world, tmp_path):
    return lambda files, names: Run(tour(world, write_site(tmp_path / "site", files), names, tmp_path / "run"))


def lines(run):
    """Each file's lines, to the step that first ran them."""
    files = read_files(run).files.items()
    return {name: {n: None if hit.step == NEVER else hit.step for n, hit in file.lines.items()} for name, file in files}


def rewards(run):
    return [step.reward for step in run.steps]


def test_of_ten_functions_only_the_one_called_is_covered(play):
    script = "".join(f"function f{n}() {{\n  window.last = {n}\n}}\n" for n in range(10)) + "go.onclick = f3"
    page = '<button id="go">Go</button><script src="app.js"></script>'
    run = play({"index.html": page, "app.js": script}, ["Go", "Go", "noop()", "reset()", "Go"])
    assert rewards(run) == [1, 0, 0, 0, 0]
    assert [line for line, step in lines(run)["app.js"].items() if step] == [11]
    assert read_files(run).files["app.js"].covered.functions == run.summary.gained.functions == 1


def test_what_follows_an_early_return_is_not_covered_until_it_runs(play):
    script = "let calls = 0;\ngo.onclick = () => {\nif (!calls++) return;\nconst a = calls || 1;\nwindow.saved = a\n}"
    page = '<button id="go">Go</button><script src="app.js"></script>'
    assert lines(play({"index.html": page, "app.js": script}, ["Go", "Go"]))["app.js"] == {1: 0, 2: 0, 3: 1, 4: 2, 5: 2}


def test_200_navigations_lose_no_handler(play):
    handlers = ",\n".join(f"() => {{ sessionStorage.count = {n + 1} }}" for n in range(200))
    script = f"const next = [{handlers}][sessionStorage.count ?? 0];\naddEventListener('click', next)"
    page = (
        '<a href="other.html">Link</a><form action="index.html"><button>Form</button></form>'
        '<button onclick="location.reload()">Reload</button><script src="app.js"></script>'
    )
    run = play({"index.html": page, "other.html": page, "app.js": script}, (["Link", "Reload", "Form"] * 67)[:200])
    assert lines(run)["app.js"] == {1: 0, 201: 0} | {line: line for line in range(2, 201)}
    assert rewards(run) == [1] * 200 and not run.summary.findings


def test_frames_and_popups_count_and_a_worker_counts_or_is_named(play):
    files = {
        "index.html": '<iframe src="frame.html"></iframe><button onclick="window.open(\'popup.html\')">Open</button>'
        "<button onclick=\"new Worker('worker.js')\">Work</button>",
        "frame.html": '<button id="inner">Framed</button><script>\ninner.onclick = () => {\nwindow.a = 1 }</script>',
        "popup.html": '<button id="pop">Popped</button><script>\npop.onclick = () => {\nwindow.b = 1 }</script>',
        "worker.js": "self.started = true",
    }
    run = play(files, ["Framed", "Work", "Open", "Popped"])
    ran = lines(run)
    assert (ran["frame.html"], ran["popup.html"]) == ({2: 0, 3: 1}, {2: 3, 3: 4})
    assert "worker.js" in ran or "worker" in " ".join(run.summary.unmeasured).lower()


@pytest.mark.parametrize(("words", "end"), [("plain", "\n"), ("😀😀😀 漢字 é" * 9, "\r\n")])
def test_emoji_cjk_and_crlf_change_no_verdict(play, words, end):
    code = [f"const words = '{words}'", "go.onclick = () => {", "if (!words)", "a()", "else", "go.title = 1", "}"]
    page = '<button id="go">Go</button><script src="app.js"></script>'
    assert lines(play({"index.html": page, "app.js": end.join(code)}, ["Go"]))["app.js"] == {
        1: 0,
        2: 0,
        3: 1,
        4: None,
        6: 1,
    }


def test_three_inline_scripts_stay_distinct_and_keep_their_lines(play):
    buttons = "".join(f'<button id="{name}">{name}</button>' for name in "abc")
    scripts = "".join(
        f"\n<script>window['{name}'].onclick = () => {{\ndocument.title = '{name}' }}</script>" for name in "abc"
    )
    run = play({"index.html": buttons + scripts}, ["c", "a", "reset()", "c"])
    assert rewards(run) == [1, 1, 0, 0]
    assert lines(run) == {"index.html": {2: 0, 3: 2, 4: 0, 5: None, 6: 0, 7: 1}}


def test_the_same_bytes_under_another_query_pay_once(play):
    load = "document.head.append(Object.assign(document.createElement('script'), {src: 'late.js?v=' + ++version}))"
    page = f'<button id="go">Go</button><script>let version = 0; go.onclick = () => {load}</script>'
    run = play({"index.html": page, "late.js": "window.late = true"}, ["Go"] * 3)
    assert rewards(run) == [1, 0, 0] and lines(run)["late.js"] == {1: 1}


def mapped(name):
    return json.dumps(
        {"version": 3, "sources": [f"../src/{name}"], "sourcesContent": ["// Typed.\nrun<T>()"], "mappings": "AACA"}
    )


def test_source_maps_resolve_and_an_unreadable_one_falls_back(play):
    inline = base64.b64encode(mapped("inline.ts").encode()).decode()
    files = {
        "js/a.js": f"window.a = 1\n//# sourceMappingURL=data:application/json;base64,{inline}",
        "js/b.js": "window.b = 1\n//# sourceMappingURL=b.js.map",
        "js/b.js.map": mapped("shared.ts"),
        "js/c.js": "window.c = 1\n//# sourceMappingURL=c.js.map",
        "js/c.js.map": "\ufeff)]}'\n" + mapped("shared.ts"),
        "js/d.js": "window.d = 1\n//# sourceMappingURL=d.js.map",
        "js/d.js.map": "<!doctype html>",
    }
    run = play(files | {"index.html": "".join(f'<script src="js/{name}.js"></script>' for name in "abcd")}, ["noop()"])
    assert lines(run) == {"src/inline.ts": {2: 0}, "src/shared.ts": {2: 0}, "js/d.js": {1: 0}}
    assert "/js/d.js" in read_files(run).notes[0]


def test_with_a_source_folder_a_chunk_that_never_loaded_shows_nothing_covered(play, tmp_path):
    files = {"index.html": '<script src="js/main.js"></script>', "js/main.js": "window.a = 1", "js/lazy.js": "a()\nb()"}
    run = play(files | {"js/typed.ts": "// Never built.\nlet a: number = 1", "js/node_modules/x.js": "x()"}, ["noop()"])
    shown = choose_files(read_files(run).files.values(), source=tmp_path / "site" / "js")
    assert [(file.name, file.covered.lines, file.total.lines) for file in shown] == [
        ("js/lazy.js", 0, 2),
        ("js/main.js", 1, 1),
        ("js/typed.ts", 0, 1),
    ]
