import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count

import pytest
from gymnasium.utils.env_checker import check_env
from livesite import Player
from playwright.sync_api import sync_playwright
from sites import write_site

from jamel_workbench.envs.web.anypage import PageMeter
from jamel_workbench.envs.web.chromium import find_browser
from jamel_workbench.envs.web.server import serve as serve_folder
from jamel_workbench.records.errors import JamelError

DELAYS = {
    "debounce": "setTimeout(() => setTimeout(done, 600), 300)",
    "interval": "let n = 0; const id = setInterval(() => ++n == 30 && (clearInterval(id), done()), 13)",
    "frames": "const end = Date.now() + 600, go = () => Date.now() < end ? requestAnimationFrame(go) : done(); go()",
    "idle": "requestIdleCallback(done)",
    "fetch": "fetch('data.json').then((r) => r.json()).then(() => setTimeout(done, 100))",
    "module": "import('./late.js').then(done)",
    "transition": "box.ontransitionend = done; box.style.opacity = 0.5",
    "observer": """let n = 0;
        new ResizeObserver(() => n++ ? done() : setTimeout(() => box.style.width = '9px')).observe(box)""",
    "message": """let n = 0; const { port1, port2 } = new MessageChannel();
        port1.onmessage = () => ++n < 9 ? port2.postMessage(0) : done(); port2.postMessage(0)""",
    "intersection": "new IntersectionObserver(done).observe(box)",
    "pointer": """setTimeout(() => {
        const cover = document.body.appendChild(document.createElement('p'));
        cover.style = 'position: fixed; inset: -20px', cover.onmouseover = () => (cover.remove(), done()) }, 50)""",
    "database": "indexedDB.open('d').onsuccess = done",
    "worker": "const w = new Worker('worker.js'); w.onmessage = done; w.postMessage(0)",
    "busy": "const end = Date.now() + 50; while (Date.now() < end); done()",
}


def test_a_delayed_effect_is_credited_to_the_step_that_caused_it(page):
    buttons = "".join(
        f"<button id='b_{name}'>{name}</button>"
        f"<script>function {name}Done() {{}} b_{name}.onclick = () => {{ const done = {name}Done; {code} }}</script>"
        for name, code in DELAYS.items()
    )
    files = {
        "data.json": "{}",
        "late.js": "export {}",
        "worker.js": "onmessage = () => setTimeout(postMessage, 500, 0)",
    }
    player = page(f"{buttons}<p id='box' style='transition: opacity 9s'>Box</p>", files)
    for name in DELAYS:
        assert player.functions(player.use(name).new) == {f"{name}Done"}


def test_a_slow_answer_is_awaited_before_the_apps_own_timeout(serve, visit):
    html = """<button onclick="go()">Go</button><script>function answered() {} function gaveUp() {}
        function go() { const id = setTimeout(gaveUp, 50);
          fetch("/slow").then(() => (clearTimeout(id), answered())) }</script>"""
    player = visit(serve({"/": html, "/slow": lambda _: time.sleep(0.3) or "ok"}).url)
    assert player.functions(player.use("Go").new) == {"go", "answered"}


def test_start_up_and_timers_earn_nothing(page):
    player = page("""<button>Inert</button><button onclick="toast()">Toast</button>
        <p id="box" style="transition: 1s">Box</p>
        <script>
        function started() {} function slid() {} function polled() {} function hid() {} function late() {}
        function toast() { setTimeout(hid, 3000) }
        started();
        let ticks = 0;
        box.ontransitionend = slid;
        setInterval(() => { if (++ticks == 33) box.style.opacity = 0.5;
          if (ticks == 38) fetch("/").then(polled) }, 100);
        setTimeout(late, 9000);
        </script>""")
    assert player.startup.reward == 0 and "started" in player.functions(player.startup.unpaid)
    assert player.functions(player.use("Toast").new) == {"toast"}
    outcomes = [player.use("Inert") if step % 2 else player.do("noop()") for step in range(10)]
    assert not any(outcome.reward or outcome.ran for outcome in outcomes)
    assert {name for each in outcomes for name in player.functions(each.unpaid)} == {"slid", "polled", "hid", "late"}


def test_what_a_server_pushes_between_steps_earns_nothing(serve, visit):
    html = """<button>Inert</button><script>function pushed() { window.heard = true }
        new WebSocket(`ws://${location.host}/live`).onmessage = pushed</script>"""
    site = serve({"/": html})
    player = visit(site.url)
    while not site.sockets:
        time.sleep(0.01)
    site.sockets[0].write(b"\x81\x01x")
    while not player.evaluate("window.heard"):
        time.sleep(0.01)
    outcome = player.use("Inert")
    assert outcome.reward == 0 and player.functions(outcome.unpaid) == {"pushed"}


def test_nonces_chance_and_resets_earn_nothing(serve, visit):
    loads = count()
    html = """<a href="/">Again</a><button onclick="save()">Save</button><script src="/app.js?v={0}"></script>
        <script>var token = "t{0}"; eval("var again = 'e{0}'"); if (Math.random() < 0.5) token = 0;
          else token = 1</script>"""
    script = (200, {"Content-Type": "text/javascript"}, "function save() { localStorage.a = document.cookie = 'a=1' }")
    player = visit(serve({"/": lambda _: html.format(next(loads)), "/app.js": script}).url)
    assert [player.use("Again").reward for _ in range(4)] == [0] * 4
    saved = player.use("Save")
    restart = player.do("reset()")
    assert restart.restarted and not restart.reward and not restart.ran
    assert player.evaluate("[localStorage.length, document.cookie, history.length]") == [0, "", 1]
    again = player.use("Save")
    assert (saved.reward, again.reward) == (1, 0) and again.ran == saved.ran


def test_our_own_scripts_never_count(page):
    player = page("<input title='Name'><select title='Size'><option>A<option>B</select>")
    outcomes = [player.startup, player.use("Name"), player.use("Size"), player.use("scroll"), player.do("goto('/')")]
    assert not any(outcome.scripts or outcome.reward for outcome in outcomes)


def test_a_seed_fixes_chance_and_time_and_a_tasks_start_is_unpaid(world, tmp_path):
    html = """<button onclick="draw()">Draw</button>
        <script>function draw() { document.title = [Math.random(), crypto.randomUUID(), Date.now()] }</script>"""
    task = replace(world.task(str(write_site(tmp_path, {"index.html": html}))), start=("click('0')",))
    with world.open(task) as env:
        (first, info), (second, _), (other, _) = (env.reset(seed=seed) for seed in (3, 3, 4))
        assert first == second != other and info["outcome"].unpaid and not info["outcome"].reward
        assert env.step("click('0')")[1] == 0 and env.observation.text != other.text


def test_four_environments_on_four_threads_keep_their_own_coverage(world, tmp_path):
    html = "".join(f"<button onclick='f{i}()'>B{i}</button><script>function f{i}() {{}}</script>" for i in range(4))
    task = world.task(str(write_site(tmp_path, {"index.html": html})))

    def play(first):
        with world.open(task) as env:
            player = Player(env)
            return [player.functions(player.use(f"B{(first + step) % 4}").new) for step in range(5)]

    with ThreadPoolExecutor(4) as pool:
        for first, found in enumerate(pool.map(play, range(4))):
            assert found == [{f"f{(first + step) % 4}"} for step in range(4)] + [set()]


@pytest.mark.filterwarnings("ignore")
def test_gymnasiums_checker_passes(page):
    player = page("<button onclick='this.textContent = Math.random()'>Roll</button>")
    check_env(player.env, skip_render_check=True)
    assert player.env.observation.slots


def test_the_meter_works_alone_on_a_playwright_page(tmp_path):
    html = "<a href='b.html' onclick='left()'>Leave</a><script>function left() {} function never() {}</script>"
    site = write_site(tmp_path, {"index.html": html, "b.html": "<p>B</p>"})
    with serve_folder(site) as url, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=find_browser()).new_page()
        meter = PageMeter(page)
        page.goto(url)
        assert meter.take(paid=False).reward == 0
        gains = []
        for _ in range(2):
            page.click("a")
            page.goto(url)
            gains.append(meter.take().gained.functions)
        assert gains == [2, 0]  # the attribute, and `left`
        with pytest.raises(JamelError, match="before the page's first goto"):
            PageMeter(page)


def test_pages_that_were_left_are_freed_and_later_ones_are_still_measured_exactly(page):
    player = page("""<script>function pick(n) { if (n == 23) last() } function last() {} pick(+location.search.slice(1))
        var ballast = Array(500000).fill(0.5)</script>""")
    outcomes = [player.do(f"goto('/?{number}')") for number in range(24)]
    assert [outcome.reward for outcome in outcomes] == [0] * 23 + [1]
    assert not any(outcome.unmeasured for outcome in outcomes)

    async def heap():
        return await player.env.window.tab.session.send("Runtime.getHeapUsage")

    assert player.env.chromium.run(heap())["usedSize"] < 10 * 4_000_000


def test_a_fault_in_the_meter_is_an_error_and_not_a_reward_of_zero(page):
    player = page("<button onclick='void 0'>Press</button>")

    async def sabotage():
        await player.env.window.tab.session.send("Profiler.stopPreciseCoverage")

    player.env.chromium.run(sabotage())
    with pytest.raises(JamelError, match="would not report coverage"):
        player.use("Press")
