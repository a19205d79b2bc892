"""How soon the dashboard shows a step or opens a run, what watching costs, and whether a tab leaks.

    python benchmarks/dashboard.py FOLDER [opening] [watching] [scrubbing]

FOLDER is scratch space (about 400 MB), and is filled on first use. The server, the watching Chromium and the run all
share this machine.
"""

import argparse
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil
from playwright.sync_api import sync_playwright

from jamel_workbench.agents.catalog import load_agent
from jamel_workbench.envs.catalog import open_world
from jamel_workbench.envs.web.chromium import find_browser
from jamel_workbench.rollout.explore import explore
from jamel_workbench.store.reader import Run
from jamel_workbench.store.writer import RunWriter

LONG, MANY = 5000, 500


def prepare(folder, agent):
    """A real run of the shop, repeated to `LONG` steps whose screenshots all differ, among `MANY` runs."""
    real = Run(explore("shop", agent, steps=50, out=folder / "real").folder)
    (rollout,) = real.rollouts
    played = [transition for transition, _ in real.transitions(rollout, screenshots=True)]
    start = replace(real.detail(rollout.start.detail).outcome, scripts=tuple(map(real.script, real.script_keys)))
    info = real.info.model_copy(update={"started": 0, "budget": None})
    for name, steps in [("long", LONG), *((f"short-{number}", 1) for number in range(MANY - 2))]:
        with RunWriter(folder / name, info) as writer:
            begun = writer.start(rollout.start.task, 0, agent, played[0].before, start)
            for number, (transition, step) in enumerate(islice(cycle(zip(played, rollout.steps, strict=True)), steps)):
                after = replace(transition.after, screenshot=transition.after.screenshot + str(number).encode())
                writer.step(begun, replace(transition, after=after), step.seconds, real.memory([step]))


@contextmanager
def visiting(folder):
    """A new server process on `folder`, and a blank tab."""
    command = [Path(sys.executable).with_name("jamel"), "dashboard", folder, "--port=0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        try:
            url = next(word for word in server.stdout.readline().split() if word.startswith("http"))
            browser = playwright.chromium.launch(executable_path=find_browser())
            yield browser.new_page(viewport={"width": 1280, "height": 900}), url, server
        finally:
            server.terminate()


def timed(label, page, action, condition):
    started = time.perf_counter()
    action()
    page.wait_for_function(condition)
    print(f"{label}: {time.perf_counter() - started:.2f} s")


def drawn(steps):
    plots = "[...document.querySelectorAll('.js-plotly-plot')].filter(plot => plot.digest)"
    last = f"{plots}.some(plot => plot.data[0].y?.length == {steps})"  # the tokens, which are drawn last
    return f"document.querySelector('.caption[data-step=\"{steps}\"]') && {last}"


def opening(folder, options):
    with visiting(folder) as (page, url, _):
        timed(f"First load of the page, with {MANY} runs", page, lambda: page.goto(url), drawn(1))
        choose = "workbench.choose({run: 'long'})"
        timed(f"Opening a run of {LONG} steps, plots included", page, lambda: page.evaluate(choose), drawn(LONG))
        listed = f"document.querySelectorAll('[data-compared]').length == {MANY}"
        timed(f"Listing {MANY} runs", page, page.get_by_role("tab", name="Compare").click, listed)


NOTE_STEPS = """() => {
    window.shown = [];
    new MutationObserver(() => {
        const step = Number(document.querySelector('.caption')?.dataset.step);
        if (step && step !== shown.at(-1)?.[0]) requestAnimationFrame(() => shown.push([step, Date.now() / 1000]));
    }).observe(document.querySelector('[data-panel="explore.screen"]'), { childList: true });
}"""


def watching(folder, options):
    """The same exploration at full speed, with and without the Explore tab on it, in turns."""
    seconds, delays = {False: [], True: []}, []
    with TemporaryDirectory() as runs, visiting(runs) as (page, url, _), open_world("web") as world:
        agent = load_agent(options.agent, world)

        def play(name):
            written = []
            out = Path(runs) / name
            explore(
                "shop", agent, steps=options.steps, out=out, env=world, watch=lambda *_: written.append(time.time())
            )
            return written

        play("warm")
        for number, watched in enumerate([False, True] * options.repeats):
            page.goto(url if watched else "about:blank")
            if watched:
                page.wait_for_function(drawn(options.steps))
                page.evaluate(f"workbench.choose({{run: 'run-{number}'}})")
                page.evaluate(NOTE_STEPS)
            written = play(f"run-{number}")
            seconds[watched].append(written[-1] - written[0])
            if watched:
                page.wait_for_function(f"shown.at(-1)[0] == {options.steps}")
                shown = page.evaluate("shown")
                # A step has appeared once it, or a later one, is on show.
                delays += [
                    next(when for step, when in shown if step >= done and when > moment) - moment
                    for done, moment in enumerate(written, 1)
                ]
    late = sum(delay > 0.5 for delay in delays)
    print(
        f"A step appears in {median(delays):.2f} s (median); {max(delays):.2f} s at most; {late} of {len(delays)} late"
    )
    for watched, times in seconds.items():
        print("Watched:" if watched else "Unwatched:", *(f"{each:.2f}" for each in times), "s")
    print(f"Watching slows the run by {median(seconds[True]) / median(seconds[False]) - 1:.1%}")


SCRUB = """async ([first, last]) => {
    for (let step = first; step <= last; step++) {
        workbench.choose({ step });
        while (!document.querySelector(`.caption[data-step="${step}"]`)) await new Promise(go => setTimeout(go, 5));
    }
}"""


def scrubbing(folder, options):
    """Memory after each fifth of the screenshots. Each is one refresh of the tab."""
    with visiting(folder) as (page, url, server):
        page.goto(f'{url}#run="long"')
        page.wait_for_function(drawn(LONG))
        devtools, fifth = page.context.new_cdp_session(page), options.screens // 5
        for done in range(fifth, options.screens + 1, fifth):
            page.evaluate(SCRUB, [done - fifth + 1, done])
            devtools.send("HeapProfiler.collectGarbage")
            heap, nodes = (
                devtools.send("Runtime.getHeapUsage")["usedSize"],
                devtools.send("Memory.getDOMCounters")["nodes"],
            )
            sizes = {child.pid: child.memory_full_info().pss for child in psutil.Process().children(recursive=True)}
            served = sizes.pop(server.pid)
            print(
                f"{done} screenshots: heap {heap / 1e6:.1f} MB, {nodes} nodes, "
                f"browser {sum(sizes.values()) / 1e6:.0f} MB, server {served / 1e6:.0f} MB"
            )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (opening, watching, scrubbing)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--agent", default="jamel")
    parser.add_argument("--steps", type=int, default=60, help="of each watched or unwatched run")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--screens", type=int, default=LONG, help="to scrub through")
    options = parser.parse_args()
    if not (options.folder / "long").exists():
        prepare(options.folder, options.agent)
    for name in options.parts:
        parts[name](options.folder, options)
