import io

from PIL import Image


def test_controls_are_found_by_listener_cursor_and_role_once_each(page):
    player = page("""
        <div id="plain">Plain</div> <span style="cursor: pointer"><b>Pointed</b></span> <div role="tab">Tabbed</div>
        <button><span style="cursor: pointer">Nested</span></button> <div onclick="0">Written</div>
          <div id="set">Set</div>
        <ul><li role="tab"><a href="#a">Wrapped</a></li></ul> <label><input type="checkbox"> Agree</label>
        <label><input type="checkbox" hidden> Styled</label> <ul id="list"><li>One<li>Two</ul>
          <p id="deaf">Just words</p>
        <button disabled>Disabled</button> <button hidden>Hidden</button> <button style="opacity: 0">Faded</button>
        <button style="position: absolute; top: 2000px">Below</button>
        <script>
          function plain() {}
          document.getElementById("plain").addEventListener("click", plain);
          set.onclick = () => {};
          list.addEventListener("click", () => {});
          deaf.addEventListener("click", plain), deaf.removeEventListener("click", plain);
        </script>""")
    assert player.names == "Plain Pointed Tabbed Nested Written Set Wrapped Agree Styled One Two".split()  # noqa: SIM905
    assert "Just words" in player.text
    assert player.functions(player.use("Plain").new) == {"plain"}
    player.use("Styled")
    assert "checked" in player.slot("Styled").traits
    player.do("scroll(0, 2000)")
    assert player.names == ["Below"]


def test_delegated_listeners_are_read_without_running_the_app(page):
    player = page("""
        <div id="root"><div id="row">Row</div><div>Idle</div></div> <p class="item">Item</p> <p>Other</p>
        <script>
          root._reactListeningabc = true;
          root.addEventListener("click", () => {});
          row.__reactProps$abc = { onClick() {}, onDoubleClick() {} };
          document.jQuery3710123456 = { events: { click: [{ selector: ".item" }] } };
          document.addEventListener("click", () => {});
        </script>""")
    assert player.names == ["Row", "Item"]
    assert [candidate.manner for candidate in player.slot("Row").candidates] == ["click", "double click"]


def test_icons_get_names(page):
    player = page("""<style>i { display: inline-block; width: 20px; height: 20px }</style>
        <button><i class="fa fa-fw fa-trash"></i></button> <button title="Undo"><i></i></button>
        <button aria-label="Close">×</button> <a href="#"><img alt="Home" width="20" height="20"></a>
        <input placeholder="Search"> <label for="age">Age</label><input id="age">""")
    assert player.names == ["trash", "Undo", "Close", "Home", "Search", "Age"]


def test_controls_behind_a_modal_are_not_offered(page):
    player = page("""
        <button onclick="native.showModal()">Native</button> <button onclick="veil.hidden = false">Veiled</button>
        <button onclick="bare.hidden = false">Bare</button>
        <dialog id="native"><h2>Cart</h2><button onclick="native.close()">Done</button></dialog>
        <div id="veil" hidden style="position: fixed; inset: 0"><button onclick="veil.hidden = true">Lift</button></div>
        <div id="bare" hidden role="dialog" aria-modal="true"><button>Only</button></div>""")
    player.use("Native")
    assert player.names == ["Done"]
    assert player.slot("Done").context == 'dialog "Cart"' and {"modal", "new"} <= set(player.slot("Done").traits)
    player.use("Done")
    player.use("Veiled")
    assert player.names == ["Lift"]
    player.use("Lift")
    player.use("Bare")
    assert player.names == ["Only"]


def test_a_button_in_a_shadow_root_inside_a_frame_is_offered_clicked_and_rewarded(page):
    inner = """<div id="host"></div><script>
        function deep() {}
        const button = host.attachShadow({ mode: "closed" }).appendChild(document.createElement("button"));
        button.textContent = "Deep", button.addEventListener("click", deep);
    </script>"""
    player = page('<iframe src="inner.html" style="margin: 200px; border: 9px solid"></iframe>', {"inner.html": inner})
    outcome = player.use("Deep")
    assert outcome.reward == 1 and player.functions(outcome.new) == {"deep"}


def test_after_a_banner_appears_the_same_target_is_hit_or_the_step_is_stale(page):
    player = page("""<button id="target" onclick="hit()">Target</button>
        <script>function hit() {} function missed() {}</script>""")
    player.evaluate("target.insertAdjacentHTML('beforebegin', '<div onclick=missed() style=height:99px>Banner</div>')")
    assert player.functions(player.use("Target").ran) == {"hit"}
    player.evaluate(
        "target.insertAdjacentHTML('afterend', '<div onclick=missed() style=position:fixed;inset:0></div>')"
    )
    outcome = player.use("Target")
    assert "stale" in outcome.error and outcome.valid and not outcome.ran


def test_a_page_with_a_clock_is_one_state_with_the_same_keys_on_any_port(page):
    html = """<p id="time"></p><button id="t123456">Tick</button><script>
        setInterval(() => { time.textContent = Date.now();
          t123456.textContent = `Sent ${performance.now()} ms ago` }, 100)
    </script>"""
    player = page(html)
    first = player.env.observation
    player.do("noop()")
    later = player.env.observation
    assert later.text != first.text and later.state == first.state == page(html).env.observation.state


def test_keys_are_unique_and_shared_navigation_keeps_them_across_pages(page):
    nav = '<nav><a href="/index.html">Home</a><a href="/b.html">B</a></nav><button>Save</button><button>Save</button>'
    player = page(nav, {"b.html": nav})
    before = [slot.key for slot in player.env.observation.slots[:4]]
    player.use("B")
    after = [slot.key for slot in player.env.observation.slots[:4]]
    assert before[:2] == after[:2] and len({*before, *after}) == 6


def test_only_scroll_and_reset_are_main_page_actions_and_the_screenshot_fits(page):
    player = page("<script>onkeydown = () => {}</script>", screenshots=True, phone=True)
    seen = player.env.observation
    assert [slot.name for slot in seen.slots] == ["scroll", "keyboard", "reset"]
    assert [slot.name for slot, candidate in seen.choices if candidate.main] == ["scroll", "reset"]
    assert Image.open(io.BytesIO(seen.screenshot)).size == seen.viewport == (390, 844)
    assert player.evaluate("[innerWidth, navigator.maxTouchPoints > 0]") == [390, True]
