"""The time of a step, ours beside BrowserGym's, over the suite's 26 apps.

    python -m venv gym && gym/bin/pip install browsergym-core==0.14.3
    python benchmarks/step_time.py gym/bin/python --out step_time.jsonl [APP ...] [--steps 6]

Each app gets one seeded series of clicks, in one browser executable, four times: ours with and without a screenshot,
and BrowserGym's with and without its fixed wait. Ours includes the reward and containment. BrowserGym has no reward,
and is given each click's coordinates, so that it never waits for a locator. Apps that are already in --out are kept.
"""

import argparse
import json
import random
import subprocess
import time
from pathlib import Path
from statistics import fmean, geometric_mean, median

from jamel_workbench.envs.web.chromium import find_browser
from jamel_workbench.envs.web.suite import suite
from jamel_workbench.envs.web.world import WebWorld

PAIRS = [(ours, theirs) for theirs in ("browsergym", "browsergym, no wait") for ours in ("ours", "ours, no screenshot")]


def timed(env, action):
    started = time.perf_counter()
    env.step(action)
    return time.perf_counter() - started


def choose(env, steps):
    """Clicks at random, but not on links that leave the app. Returns the actions, their points and their times."""
    chance, played = random.Random(0), []
    env.reset(seed=0)
    for _ in range(steps):
        offered = [(slot, use) for slot, use in env.observation.choices if use.manner == "click"]
        inside = [(slot.box, use.action) for slot, use in offered if "external" not in slot.traits]
        (x, y, width, height), action = chance.choice(inside or [((0, 0, 2, 2), "mouse_click(1, 1)")])
        played.append((action, (x + width // 2, y + height // 2), timed(env, action)))
    return zip(*played, strict=True)


def measure(app, steps, seeing, blind, peer):
    with seeing.open(seeing.task(app)) as env:
        actions, points, times = choose(env, steps)
    with blind.open(blind.task(app)) as env:
        env.reset(seed=0)
        row = {"app": app, "ours": times, "ours, no screenshot": [timed(env, action) for action in actions]}
        env.chromium.run(env.window.close())
        job = {"url": env.url, "points": points, "browser": find_browser(), "proxy": env.chromium.proxy}
        print(json.dumps(job), file=peer.stdin, flush=True)
        return row | json.loads(peer.stdout.readline())


def report(rows):
    names = list(dict.fromkeys(name for pair in PAIRS for name in pair))
    print(f"{'mean milliseconds':24}", *(f"{name:>20}" for name in names))
    for row in rows:
        print(f"{row['app']:24}", *(f"{1000 * fmean(row[name]):20.0f}" for name in names))
    pooled = {name: [seconds for row in rows for seconds in row[name]] for name in names}
    for label, average in (("mean", fmean), ("median", median)):
        print(f"{f'{label} of all steps':24}", *(f"{1000 * average(pooled[name]):20.0f}" for name in names))
    for ours, theirs in PAIRS:
        ratios = [fmean(row[theirs]) / fmean(row[ours]) for row in rows]
        print(
            f"{ours} against {theirs}: {fmean(pooled[theirs]) / fmean(pooled[ours]):.1f} times as fast in total; "
            f"by app, geometric mean {geometric_mean(ratios):.1f}, from {min(ratios):.1f} to {max(ratios):.1f}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("python", help="of an environment that has BrowserGym")
    parser.add_argument("apps", nargs="*", default=[app.name for app in suite() if not app.extra])
    parser.add_argument("--steps", type=int, default=6)
    parser.add_argument("--out", type=Path, required=True)
    asked = parser.parse_args()
    rows = list(map(json.loads, asked.out.read_text().splitlines())) if asked.out.exists() else []
    command = [asked.python, Path(__file__).parent / "peers" / "browsergym_steps.py"]
    with (
        WebWorld() as seeing,
        WebWorld(screenshots=False) as blind,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peer,
        asked.out.open("a") as out,
    ):
        for app in asked.apps:
            if all(row["app"] != app for row in rows):
                rows.append(measure(app, asked.steps, seeing, blind, peer))
                print(json.dumps(rows[-1]), file=out, flush=True)
    report(rows)


if __name__ == "__main__":
    main()
