"""Whether the suite's 26 apps replay identically, and whether doing nothing earns nothing.

    python benchmarks/determinism.py [APP ...] [--steps 50]

The `random` agent explores each app, and the run is replayed on another port. Then a fresh start takes as many `noop()`
steps. Those are never paid, so every other one is followed by `tab_focus(0)`, which would be paid but does nothing.
"""

import argparse
from tempfile import TemporaryDirectory

from jamel_workbench.envs.web.suite import suite
from jamel_workbench.envs.web.world import WebWorld
from jamel_workbench.rollout.explore import explore
from jamel_workbench.rollout.replay import replay


def idle_reward(world, app, steps):
    with world.open(world.task(app)) as env:
        env.reset(seed=0)
        return sum(env.step(action)[1] for action in ["noop()", "noop()", "tab_focus(0)"] * (steps // 2))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("apps", nargs="*", default=[app.name for app in suite() if not app.extra])
    parser.add_argument("--steps", type=int, default=50)
    asked, identical, idle = parser.parse_args(), 0, 0
    with WebWorld(screenshots=False) as world:
        for app in asked.apps:
            with TemporaryDirectory() as folder:
                summary = explore(app, "random", steps=asked.steps, out=folder, env=world)
                again, earned = replay(folder), idle_reward(world, app, asked.steps)
            identical, idle = identical + again.identical, idle + (not earned)
            verdict = again.difference or "identical"
            print(f"{app:24} {summary.rewarded_steps:3} rewarded; idle earned {earned:g}; {verdict}", flush=True)
    print(f"Of {len(asked.apps)} apps, {identical} replay identically and {idle} pay nothing for doing nothing.")


if __name__ == "__main__":
    main()
