import pytest

from jamel_workbench.envs.web.actions import VERBS, InvalidAction, parse_action
from jamel_workbench.envs.web.gestures import Hands


@pytest.mark.parametrize(
    "text",
    [
        *("", "click", "click(", "clik('1')", "click()", "click('a')", "click(-1)", "click(1, 'up')", "noop(1, 2)"),
        *("click(1); click(2)", "page.click(1)", "click(len('a'))", "click(1, bid=2)", "click(**{'bid': 1})", "\0"),
        *("scroll(1e999, 0)", "fill(1, None)", "click(" + "(" * 9000, "fill(1, '" + "a" * 30_000 + "')"),
    ],
    ids=lambda text: repr(text[:24]),
)
def test_a_malformed_action_is_refused_in_one_line(text):
    with pytest.raises(InvalidAction) as refusal:
        parse_action(text)
    assert "\n" not in str(refusal.value)


def test_every_verb_has_a_gesture():
    assert {verb for verb in VERBS if not hasattr(Hands, verb)} == {"reset"}


def test_a_failed_action_costs_a_step_and_says_why(page):
    player = page("<button>Only</button>")
    refused = ["click('7')", "nonsense", "fill('0', 'a')", "select_option('0', 'a')", "press('0', 'Hyper')"]
    refused += ["mouse_click(5000, 1)", "upload_file('0', 'notes.txt')", "goto('file:///')", "goto('javascript:1')"]
    for action in [*refused, "tab_focus(3)"]:
        outcome = player.do(action)
        assert not outcome.valid and outcome.reward == 0 and outcome.error in player.text, action
    assert player.do("go_back()").error and player.names == ["Only"]


def test_pointer_and_keyboard_events_are_real(page):
    player = page("""<div id="pad" tabindex="0" style="width: 80px; height: 40px">Pad</div><script>
        log = [];
        for (const type of ["mouseenter", "click", "dblclick", "contextmenu", "keydown"])
          pad.addEventListener(type, (e) => e.isTrusted &&
            log.push([type, e.ctrlKey ? "^" : "", e.keyCode || ""].join("")));
    </script>""")
    for action in ["hover('0')", "dblclick('0')", "click('0', button='right')", "press('0', 'Control+z')"]:
        assert not player.do(action).error
    player.do("keyboard_type('a1')")
    expected = "mouseenter click click dblclick contextmenu keydown^17 keydown^90 keydown65 keydown49"
    assert " ".join(player.evaluate("log")) == expected


def test_fields_take_values_that_suit_them(page):
    player = page("""<form onsubmit="event.preventDefault(); sent = [...new FormData(this).values()]">
        <input name="a" type="date" title="When"> <input name="b" type="range" max="9" title="Level">
        <select name="c" title="Size"><option>Small<option value="l">Large</select>
        <input name="d" type="email" required title="Mail" value="old"> <button>Send</button></form>
        <div contenteditable id="note" title="Note">Old</div>""")
    for name, manner in [("When", "fill"), ("Level", None), ("Size", None), ("Note", "fill")]:
        assert not player.use(name, manner).error
    player.use("Mail", "fill awkward and Enter")
    assert player.evaluate("window.sent") is None and "invalid" in player.slot("Mail").traits
    player.use("Mail")
    assert player.evaluate("[...sent, note.textContent]") == ["2035-06-15", "9", "l", "ada@example.com", "Hello world"]


def test_drags_native_and_by_mouse_and_the_wheel(page):
    player = page("""<p id="card" draggable="true">Card</p><button id="bin">Bin</button><canvas id="sheet"></canvas>
        <script>
        function dropped() {} function drew() {} function zoomed() {}
        bin.ondragover = (e) => e.preventDefault(), bin.ondrop = dropped;
        sheet.onmousemove = (e) => e.buttons && drew(), sheet.onwheel = zoomed;
    </script>""")
    assert player.functions(player.do("drag_and_drop('0', '1')").new) == {"dropped"}
    assert player.functions(player.use("sheet", "drag across").new) == {"drew"}
    assert player.functions(player.use("sheet", "wheel down").new) == {"zoomed"}


def test_an_upload_is_a_bundled_sample_and_its_reading_is_credited(page):
    player = page("""<button onclick="file.click()">Import</button><input id="file" type="file" accept=".csv" hidden>
        <script>
        function parsed(event) { document.title = event.target.result.split(",")[0] }
        file.onchange = () => Object.assign(new FileReader(), { onload: parsed }).readAsText(file.files[0]);
    </script>""")
    assert player.functions(player.use("Import").new) == {"parsed"} and player.text.startswith("name")


def test_history_and_tabs(page):
    other = "<script>function started() {} started()</script>"
    player = page('<a href="b.html" target="_blank">Tab</a>', {"b.html": other})
    assert player.functions(player.use("Tab").new) == {"started"}
    places = []
    for action in ["tab_focus(0)", "goto('b.html')", "go_back()", "go_forward()", "new_tab()", "tab_close()"]:
        assert not player.do(action).error
        places.append(player.env.observation.place)
    assert places == ["/", "/b.html", "/", "/b.html", "/", "/b.html"]
