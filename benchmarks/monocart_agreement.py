"""How often our reward agrees with monocart-coverage-reports, run on cumulative data.

    python benchmarks/monocart_agreement.py [APP ...] [--steps 60]

The `untried` agent plays each app while V8's raw deltas are recorded. The reference sums them with c8's merger, runs
monocart on the sum after every step, and rewards a step if covered lines + statements + branches + functions rose.
It needs Node, and installs both packages under the cache folder.
"""

import argparse
import json
import os
import subprocess
import tempfile
from dataclasses import astuple
from itertools import groupby
from pathlib import Path
from unittest.mock import patch

from jamel_workbench.agents.catalog import load_agent
from jamel_workbench.coverage.covered import Covered
from jamel_workbench.envs.catalog import open_world
from jamel_workbench.records.code import KINDS, Counts
from jamel_workbench.rollout.loop import Began, Budget, Ended, Plan, rollout
from jamel_workbench.settings import load_settings

APPS = ("todomvc-backbone", "jkanban", "game-2048", "miniwob-email", "revealjs", "medium-editor")
PACKAGES = ("monocart-coverage-reports@2.13.2", "@bcoe/v8-coverage@1.0.2")


def play(app, steps):
    """The start's and each step's outcome, and the deltas behind each."""
    outcomes, recording, folds, fold = [], {"sources": {}, "steps": []}, [], Covered.fold

    def spy(covered, tracked, functions, paid=True):
        script = tracked.parsed.digest[:16]
        recording["sources"][script] = tracked.parsed.source
        folds.append((paid, {"script": script, "functions": functions}))
        fold(covered, tracked, functions, paid)

    with patch.object(Covered, "fold", spy), open_world("web") as world:
        for event in rollout(world, load_agent("untried", world), [Plan(world.task(app))], Budget(steps)):
            if isinstance(event, Ended):
                if event.error:
                    raise event.error
                continue
            outcomes.append(event.outcome if isinstance(event, Began) else event.transition.outcome)
            phases = groupby(folds, key=lambda each: each[0])
            recording["steps"].append([{"paid": paid, "deltas": [delta for _, delta in own]} for paid, own in phases])
            folds.clear()
    return outcomes, recording


def ask_monocart(recording):
    tools = load_settings().cache / "benchmarks" / "monocart"
    if not (tools / "node_modules").exists():
        subprocess.run(["npm", "install", "--silent", "--prefix", tools, *PACKAGES], check=True)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "recording.json").write_text(json.dumps(recording))
        variables = os.environ | {"NODE_PATH": str(tools / "node_modules")}
        subprocess.run(
            ["node", Path(__file__).resolve().with_name("monocart.cjs")], cwd=folder, env=variables, check=True
        )
        return json.loads(Path(folder, "verdicts.json").read_text())


def agreements(app, steps):
    outcomes, recording = play(app, steps)
    reference = ask_monocart(recording)
    scripts = {script.key: script for outcome in outcomes for script in outcome.scripts}
    agreed = 0
    for number, (outcome, theirs) in enumerate(zip(outcomes[1:], reference["steps"][1:], strict=True), 1):
        if (outcome.reward > 0) == (theirs["rise"] > 0):
            agreed += 1
            continue
        ours = [
            f"{KINDS[unit['kind']]}: {scripts[key].source[unit['start'] :][:60]}"
            for key, rows in outcome.new.items()
            for unit in scripts[key].units[rows]
        ]
        print(f"  step {number}: ours {ours[:4]}; monocart rose by {theirs['rise']}, {theirs['fresh'][:4]}")
    covered = [scripts[key].count(rows) for each in outcomes for key, rows in [*each.new.items(), *each.unpaid.items()]]
    print(
        f"{app}: {agreed} of {steps} steps agree, {sum(each.reward > 0 for each in outcomes[1:])} rewarded. "
        f"Covered statements, branches and functions: ours {astuple(sum(covered, Counts()))[1:]}, "
        f"monocart {tuple(reference['totals'][1:])}",
        flush=True,
    )
    return agreed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("apps", nargs="*", default=APPS)
    parser.add_argument("--steps", type=int, default=60)
    asked = parser.parse_args()
    agreed, total = sum(agreements(app, asked.steps) for app in asked.apps), asked.steps * len(asked.apps)
    print(f"In all: {agreed} of {total} ({agreed / total:.1%})")
