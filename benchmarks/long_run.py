"""Whether step 2,000 costs what step 50 does.

    python benchmarks/long_run.py [APP ...] [--steps 2000]

A short cycle of actions is repeated with no reset, so early and late steps do the same work. In `shop` one page lives
through the whole run; in `sb-admin-2` every other step loads a page. The figures are of the 100 steps from step 50 and
of the last 100: the CPU time of Python and the browser together, and their memory (proportional set size).
"""

import argparse
import time
from contextlib import suppress
from itertools import cycle, islice

import psutil

from jamel_workbench.envs.web.world import WebWorld

CYCLES = {"shop": ["Ferns", "All", "Cart", "Close"], "sb-admin-2": ["Charts", "Utilities", "Dashboard", "Components"]}
SPAN = 100


def usage():
    """CPU seconds so far, then the megabytes of Python and of the browser."""
    seconds, browser = time.process_time(), 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            seconds += sum(process.cpu_times()[:4])
            browser += process.memory_full_info().pss
    return seconds, psutil.Process().memory_full_info().pss / 2**20, browser / 2**20


def play(env, names, steps):
    for name in islice(names, steps):
        slot = next(slot for slot in env.observation.slots if slot.name == name)
        env.step(slot.candidates[0].action)


def measure(env, names):
    before = usage()
    play(env, names, SPAN)
    seconds, python, browser = usage()
    return (
        f"{1000 * (seconds - before[0]) / SPAN:.0f} ms of CPU a step, Python {python:.0f} MB, browser {browser:.0f} MB"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("apps", nargs="*", default=list(CYCLES))
    parser.add_argument("--steps", type=int, default=2000)
    asked = parser.parse_args()
    for app in asked.apps:
        with WebWorld(screenshots=False) as world, world.open(world.task(app)) as env:
            env.reset(seed=0)
            names = cycle(CYCLES[app])
            play(env, names, 49)
            print(f"{app}, from step 50: {measure(env, names)}", flush=True)
            play(env, names, asked.steps - 49 - 2 * SPAN)
            print(f"{app}, up to step {asked.steps}: {measure(env, names)}", flush=True)


if __name__ == "__main__":
    main()
