"""Each tab in real Chromium. One server, browser and page serve the whole file."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect, sync_playwright
from synthetic_runs import MARKUP, evaluated, explored, exploring, trained

from jamel_workbench.dashboard.demo import demo
from jamel_workbench.dashboard.server import Dashboard
from jamel_workbench.envs.web.chromium import find_browser
from jamel_workbench.store.control import steer
from jamel_workbench.store.reader import Run

PATIENCE = 120_000  # milliseconds: jobs load models, perhaps on a busy machine
expect.set_options(timeout=PATIENCE)


class Visitor:
    """A person at the dashboard."""

    def __init__(self, page, dashboard):
        self.page, self.dashboard, self.runs = page, dashboard, dashboard.shelf.root
        self.faults, self.requests = [], []
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", self.faults.append)
        page.on("console", lambda message: message.type == "error" and self.faults.append(message.text))
        page.on("request", lambda request: self.requests.append(request.url))
        page.goto(dashboard.url)

    def panel(self, name):
        return self.page.locator(f'[data-panel="{name}"]:visible')

    def field(self, label):
        return self.page.get_by_label(label, exact=True).filter(visible=True)

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).filter(visible=True).first.click()

    def tab(self, name):
        self.page.get_by_role("tab", name=name, exact=True).click()

    def open(self, run, tab):
        self.field("Choose a run").click()
        self.panel("header.runs").get_by_text(run, exact=True).click()
        expect(self.panel("header.current")).to_contain_text(run)
        self.tab(tab)

    def type(self, label, text):
        self.field(label).fill(text)
        self.field(label).press("Enter")

    def start(self, button):
        """Presses a form's button, and returns the folder of the job once that is on show."""
        before = set(self.runs.iterdir())
        self.press(button)
        self.page.wait_for_function("() => document.querySelector('.picker .status').matches('.starting, .running')")
        (folder,) = set(self.runs.iterdir()) - before
        return folder

    def status(self, word):
        expect(self.panel("header.current").locator(".status")).to_have_text(word)

    def plotted(self, name, condition="plot.data.length"):
        """Waits until a plot meets a condition, and returns its traces."""
        plot = self.panel(name).element_handle()
        self.page.wait_for_function(f"plot => plot.data && ({condition})", arg=plot)
        return plot.evaluate("plot => plot.data")

    def click_mark(self, name, selector):
        """Plotly takes clicks on a layer above its marks, and only after a hover."""
        mark = self.panel(name).locator(selector).first
        mark.hover(force=True)
        expect(self.panel(name).locator(".hovertext")).to_be_visible()
        mark.click(force=True)


@pytest.fixture(scope="module")
def visitor(tmp_path_factory):
    with Dashboard(tmp_path_factory.mktemp("runs"), port=0) as dashboard, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_browser())
        yield Visitor(browser.new_page(viewport={"width": 1280, "height": 900}), dashboard)
        for entry in dashboard.shelf.listed:
            if entry.job and entry.job.alive:
                steer(entry.folder, "stop")


@pytest.fixture(autouse=True)
def stays_safe(visitor):
    """Whatever a test does, the page has no error, runs no run's text, and asks only its own server."""
    yield
    faults, visitor.faults[:] = list(visitor.faults), []
    assert not faults
    assert not visitor.page.evaluate("window.injected || document.querySelector('#injected, [*|href=\"#injected\"]')")
    assert all(url.startswith((visitor.dashboard.url, "data:", "blob:")) for url in visitor.requests)


def test_the_first_screen_says_how_to_begin_and_then_follows_the_newest_run(visitor):
    expect(visitor.panel("explore.absent")).to_contain_text("jamel explore shop")
    with exploring(visitor.runs / "from-a-notebook") as player:
        player.play(3)
        expect(visitor.panel("explore.screen")).to_contain_text("Step 3")
        visitor.status("running")
    visitor.status("done")
    screen = visitor.panel("explore.screen")
    image, chosen = screen.locator("img").bounding_box(), screen.locator(".chosen").bounding_box()
    assert (chosen["x"] - image["x"]) / image["width"] == pytest.approx(490 / 640, abs=0.005)
    expect(screen.locator(".shade")).to_have_count(4)
    expect(visitor.panel("explore.findings")).to_contain_text(MARKUP)
    assert [trace["y"][-1] for trace in visitor.plotted("explore.coverage")] == [2, 2, 2, 2]
    assert visitor.plotted("explore.tokens")[0]["y"] == [101, 102, 103]


COUNT_BLINKS = """() => {
    window.blinks = 0;
    const panel = document.querySelector('[data-panel="explore.screen"]');
    const look = () => (window.blinks += !panel.querySelector("img")?.naturalWidth || panel.hidden);
    new MutationObserver(look).observe(panel, { childList: true, subtree: true, attributes: true });
}"""


def test_new_steps_disturb_nothing(visitor):
    page = visitor.page
    with exploring(visitor.runs / "growing") as player:
        player.play(10)
        visitor.open("growing", "Explore")
        visitor.plotted("explore.coverage", "plot.data[0].x.at(-1) == 10")
        page.evaluate(COUNT_BLINKS)
        area = visitor.panel("explore.coverage").locator(".nsewdrag").bounding_box()
        page.mouse.move(area["x"] + 60, area["y"] + 20)
        page.mouse.down()
        page.mouse.move(area["x"] + 200, area["y"] + 90, steps=3)
        page.mouse.up()
        visitor.plotted("explore.coverage", "!plot.layout.xaxis.autorange")
        zoom = visitor.panel("explore.coverage").evaluate("plot => plot.layout.xaxis.range")

        for opener, choice in (("Agent", page.get_by_role("option", name="untried")), ("Choose a run", None)):
            visitor.field(opener).click()
            player.play(2)
            expect(visitor.panel("explore.screen")).to_contain_text(f"Step {player.done}")
            expect(choice or visitor.panel("header.runs")).to_be_visible()
        visitor.plotted("explore.coverage", "plot.data[0].x.at(-1) == 14")
        assert visitor.panel("explore.coverage").evaluate("plot => plot.layout.xaxis.range") == zoom
        assert page.evaluate("window.blinks") == 0

        visitor.tab("Timeline")
        expect(visitor.field("Step")).to_have_value("14")
        visitor.field("Step").fill("5")
        player.play(2)
        expect(visitor.panel("timeline.place")).to_contain_text("Step 5 of 16")
        expect(visitor.field("Step")).to_have_value("5")
        visitor.press("Follow the latest")
        expect(visitor.panel("timeline.place")).to_contain_text("Step 16 of 16")


def test_the_timeline_shows_all_of_a_step_and_has_a_link(visitor):
    steps = Run(explored(visitor.runs / "finished")).steps
    visitor.open("finished", "Explore")
    visitor.panel("explore.findings").get_by_role("button", name="Step 3").click()
    expect(visitor.panel("timeline.prompt")).to_have_text(f"Prompt 3 {MARKUP}")
    for side, step in (("before", steps[1]), ("after", steps[2])):
        expect(visitor.panel(f"timeline.{side}").locator("img")).to_have_attribute(
            "src", re.compile(step.screenshot[8:])
        )
    expect(visitor.panel("timeline.source").locator("tr")).to_have_text([f"4handler3(); // {MARKUP}"])
    visitor.press("Next step")
    expect(visitor.panel("timeline.source")).to_contain_text("nothing new")
    expect(visitor.page).to_have_url(re.compile("step=4"))
    visitor.page.goto(visitor.page.url.replace("step=4", "step=9"))
    expect(visitor.panel("timeline.place")).to_contain_text("Step 9 of 12")


def test_a_text_world_shows_its_text(visitor):
    explored(visitor.runs / "kitchen", steps=2, web=False)
    visitor.open("kitchen", "Explore")
    expect(visitor.panel("explore.screen").locator("pre")).to_have_text(f"Put the mug in the sink. Room 1 {MARKUP}")
    expect(visitor.panel("explore.coverage")).to_have_count(0)


def test_a_failure_mode_leads_to_its_episodes(visitor):
    trained(visitor.runs / "trained")
    visitor.open("trained", "Training")
    assert visitor.plotted("training.reward")[0]["y"] == [0.5, 1, 1.5, 2]
    assert visitor.plotted("training.weights")[0]["x"] == [0.75, 0.25]
    expect(visitor.panel("training.failures")).to_contain_text("The lesson of dead_end")
    visitor.click_mark("training.stacks", ".trace:nth-child(2) .point")
    expect(visitor.panel("training.failures")).to_contain_text(f"The lesson of loop {MARKUP}")
    visitor.press("Rollout 11, step 2")
    expect(visitor.panel("timeline.action")).to_contain_text("The critical step")
    expect(visitor.panel("timeline.predictions").locator("mark.bad")).to_have_text(["9 nothing"])


def test_a_memory_token_leads_to_its_screenshot(visitor):
    explored(visitor.runs / "remembering", steps=18)
    visitor.open("remembering", "Memory")
    expect(visitor.panel("memory.recall").locator("b")).to_have_text(["Step 17", "Step 16", "Step 15"])
    probe, control = visitor.plotted("memory.probes")
    assert probe["x"][0].startswith("page") and probe["y"][0] > control["y"][0]
    visitor.page.get_by_label("Colour by").select_option("reward")
    visitor.plotted("memory.map", "plot.data[0].name == 'rewarded'")
    visitor.click_mark("memory.map", ".point")
    expect(visitor.panel("memory.screen").locator(".caption")).to_have_attribute("data-step", "1")


def test_runs_and_evaluations_are_compared(visitor):
    evaluated(visitor.runs / "evaluation")
    explored(visitor.runs / "another", agent="untried")
    visitor.open("evaluation", "Compare")
    points = visitor.plotted("compare.rewarded_steps", "plot.data.length == 2")
    assert [point["x"] for point in points] == [[6], [3]] and points[0]["error_x"]["array"][0] > 0
    expect(visitor.panel("compare.table")).to_contain_text("jamel against random")
    visitor.field("Compare another").check()
    expect(visitor.panel("compare.table")).to_contain_text("untried")
    visitor.plotted("compare.main", "plot.data.length == 3")


SCRUB = """async ([first, last]) => {
    for (let step = first; step <= last; step++) {
        workbench.choose({ step });
        while (!document.querySelector(`.caption[data-step="${step}"]`)) await new Promise(go => setTimeout(go, 5));
    }
}"""


def test_refreshing_leaves_nothing_behind(visitor):
    """benchmarks/dashboard.py does the same for 5,000 screenshots."""
    explored(visitor.runs / "long", steps=40)
    visitor.open("long", "Explore")
    devtools = visitor.page.context.new_cdp_session(visitor.page)

    def held_after(first, last):
        visitor.page.evaluate(SCRUB, [first, last])
        devtools.send("HeapProfiler.collectGarbage")
        return devtools.send("Memory.getDOMCounters") | devtools.send("Runtime.getHeapUsage")

    before, after = held_after(1, 10), held_after(11, 40)
    assert after["nodes"] - before["nodes"] < 400  # one step's panels have about 100
    assert after["jsEventListeners"] - before["jsEventListeners"] < 50
    assert after["usedSize"] - before["usedSize"] < 2e6


def test_a_job_that_cannot_start_says_why(visitor):
    visitor.tab("Explore")
    visitor.type("App, folder or URL", "--no-such-folder")
    visitor.press("Explore")
    expect(visitor.panel("header.notice")).to_contain_text("--no-such-folder")
    visitor.status("failed")


def test_an_exploration_is_started_paused_stepped_and_stopped(visitor):
    visitor.tab("Explore")
    visitor.type("App, folder or URL", "shop")
    visitor.type("Agent", "untried")
    visitor.field("Steps").fill("900")
    folder = visitor.start("Explore")
    visitor.press("Pause")
    visitor.status("paused")
    visitor.press("Step")
    expect(visitor.panel("explore.screen").locator(".caption")).to_be_visible()
    done = len(Run(folder).steps)
    visitor.press("Step")
    expect(visitor.panel("explore.screen")).to_contain_text(f"Step {done + 1}")
    visitor.press("Continue")
    visitor.plotted("explore.coverage", f"plot.data[0].x.at(-1) > {done + 1}")
    visitor.press("Stop")
    visitor.status("stopped")


def test_the_demo_is_live_in_every_tab_and_its_memory_can_be_probed(visitor):
    announced = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        summary = pool.submit(demo, visitor.dashboard, 900, 0.3, lambda url: announced.set())
        try:
            assert announced.wait(60)
            visitor.open(visitor.dashboard.shelf.listed[0].name, "Explore")
            expect(visitor.panel("explore.screen").locator(".shade").first).to_be_attached()
            visitor.tab("Timeline")
            expect(visitor.panel("timeline.odds").locator(".taken")).to_have_count(1)
            visitor.tab("Compare")
            expect(visitor.panel("compare.table")).to_contain_text("not complete: running")
            visitor.tab("Memory")
            expect(visitor.panel("memory.recall").locator("img").first).to_be_visible()
            # The plot shows the last run until its first redraw, so the run itself says when there is enough.
            run = Run(visitor.dashboard.shelf.listed[0].folder)
            while len(run.steps) < 6 and not summary.done():
                visitor.page.wait_for_timeout(100)
            visitor.plotted("memory.similarity", "plot.data[0].x.length > 3")
        finally:
            steer(visitor.dashboard.shelf.listed[0].folder, "stop")
    assert summary.result().steps > 3
    visitor.panel("memory.study").get_by_role("button", name="without each memory").click()
    assert len(visitor.plotted("memory.removal")[0]["x"]) > 3


def test_training_is_watched_stopped_and_resumed(visitor):
    visitor.tab("Training")
    visitor.page.get_by_text("Collect data, or train an agent").click()
    visitor.field("Steps").fill("4")
    visitor.field("Rollouts").fill("1")
    data = visitor.start("Start collecting")
    visitor.status("done")

    visitor.tab("SFT")
    visitor.field("Runs to learn from").click()
    visitor.page.get_by_role("option", name=data.name).click()
    visitor.field("Updates").fill("100000")
    folder = visitor.start("Start SFT")
    visitor.plotted("training.loss")
    visitor.press("Stop")
    visitor.status("stopped")
    stopped_at = Run(folder).metrics[-1]["update"]
    visitor.press("Resume")
    visitor.plotted("training.loss", f"plot.data[0].x.at(-1) > {stopped_at}")
    visitor.press("Stop")
    visitor.status("stopped")


def test_reinforcement_learning_is_live(visitor):
    visitor.tab("Training")
    if not visitor.page.get_by_role("tab", name="RL", exact=True).is_visible():
        visitor.page.get_by_text("Collect data, or train an agent").click()
    visitor.tab("RL")
    visitor.field("Steps").fill("2")
    visitor.field("Group size").fill("2")
    visitor.start("Start RL")
    expect(visitor.panel("training.screen").locator(".caption")).to_be_visible()
    expect(visitor.panel("training.screen").locator("img")).to_be_visible()
    visitor.plotted("training.lms")
    visitor.tab("Memory")
    visitor.plotted("memory.map")
    visitor.status("running")
    visitor.press("Stop")
    visitor.status("stopped")
