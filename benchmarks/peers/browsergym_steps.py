"""BrowserGym's half of step_time.py, run in its own environment: a job on each line in, its times on each line out."""

import json
import sys
import time
from functools import partialmethod
from unittest.mock import patch

from browsergym.core.action.highlevel import HighLevelActionSet
from browsergym.core.env import BrowserEnv
from browsergym.core.task import OpenEndedTask
from playwright.sync_api import BrowserType


def clicks(env, points):
    times = []
    for x, y in points:
        started = time.perf_counter()
        env.step(f"mouse_click({x}, {y})")
        times.append(time.perf_counter() - started)
    return times


def measure(job):
    class Task(OpenEndedTask):
        def __init__(self, seed):
            super().__init__(seed, start_url=job["url"])
            self.slow_mo = 0  # this task's own default would add a second to every action

    proxy = {"server": job["proxy"], "bypass": "<-loopback>," + job["url"].split("/")[2]}
    actions = HighLevelActionSet(subsets=["bid", "coord"]).to_python_code
    env = BrowserEnv(Task, action_mapping=actions, pw_context_kwargs={"proxy": proxy})
    # It starts a second browser for its chat window, and has no option for that one's executable.
    with patch.object(BrowserType, "launch", partialmethod(BrowserType.launch, executable_path=job["browser"])):
        env.reset(seed=0)
    first = env.page
    times = {"browsergym": clicks(env, job["points"])}
    for page in env.context.pages[1:]:
        page.close()
    first.evaluate("localStorage.clear(), sessionStorage.clear()")
    first.goto("about:blank")
    first.goto(job["url"])
    env.step("noop(0)")
    env.pre_observation_delay = 0
    times["browsergym, no wait"] = clicks(env, job["points"])
    env.close()
    return times


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(measure(json.loads(line))), flush=True)
