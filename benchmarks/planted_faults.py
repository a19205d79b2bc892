"""Planted faults found in equal wall time: one of our agents against Bombadil.

    python benchmarks/planted_faults.py [APP ...] [--agent jamel] [--seconds 60] [--faults 4]

A scout with a seed of its own plays each app. Of the functions that it ran after start-up, some are drawn at even
intervals from the first that it reached to the last, and in a copy of the app each is made to throw from a timer. So
every fault can be reached, they vary in depth, and none changes what the app does next. A tool has found a fault if its
own output names it. Each test that we export must then fail on the faulty copy and pass on the clean app.

The scout acts through our environment, so no fault lies where only Bombadil's actions could go.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated
from urllib.parse import unquote

import numpy as np
import typer
from equal_time import ISOLATED, install
from peers import bombadil

from jamel_workbench.analysis.findings import read_findings
from jamel_workbench.analysis.report.sources import read_files
from jamel_workbench.analysis.reproducing.reproducer import finding_quest, reproduce
from jamel_workbench.coverage.parsing import FUNCTION
from jamel_workbench.coverage.syntax import Syntax, part, utf16
from jamel_workbench.envs.web.server import serve
from jamel_workbench.envs.web.suite import fetch, suite
from jamel_workbench.envs.web.targets import resolve_target
from jamel_workbench.rollout.explore import explore
from jamel_workbench.store.reader import Run

SCOUT_SEED = 9001
FAULT = re.compile(r"Planted fault [A-Z]+\b")

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


def openings(script, folder):
    """Where each function's body opens, by the function's start. Empty unless the script is a file of the app."""
    path = folder / unquote(script.url).lstrip("/")
    if script.form != "file" or not path.is_file() or path.read_bytes().decode("utf-8-sig", "replace") != script.source:
        return {}
    bodies = {node.start_byte // 2: part(node, "body") for node in Syntax(script.source).found["function"]}
    return {
        start: body.start_byte // 2 + 1
        for start, body in bodies.items()
        if body.type == "statement_block" and b"'use strict'" not in body.text[:80:2].replace(b'"', b"'")
    }


def plant(name, count, scout_steps, out):
    """Makes the faulty copy, and returns each fault's message with the scout's step that first reached it."""
    clean, rng = fetch(resolve_target(name).app), np.random.default_rng(SCOUT_SEED)
    explore(name, "untried", steps=scout_steps, seed=SCOUT_SEED, out=out / "scout", screenshots=False)
    run = Run(out / "scout")
    bodies, sites = {key: openings(run.script(key), clean) for key in run.script_keys}, {}
    for step in run.steps:
        for key, rows in run.detail(step.detail).outcome.new.items():
            units = run.script(key).units[rows]
            starts = units["start"][units["kind"] == FUNCTION].tolist()
            if own := [(key, bodies[key][start]) for start in starts if start in bodies[key]]:
                sites.setdefault(step.step, []).extend(own)
    steps = list(sites)
    chosen = [steps[index] for index in np.unique(np.linspace(0, len(steps) - 1, count).round().astype(int)) if steps]
    faults = {f"Planted fault {chr(ord('A') + index)}": step for index, step in enumerate(chosen)}
    places = [(*sites[step][rng.integers(len(sites[step]))], message) for message, step in faults.items()]
    shutil.copytree(clean, out / "faulty")
    for key, offset, message in sorted(places, reverse=True):
        path = out / "faulty" / unquote(run.script(key).url).lstrip("/")
        text, fault = (
            utf16(path.read_bytes().decode("utf-8-sig")),
            f'setTimeout(function(){{throw Error("{message}")}});',
        )
        path.write_bytes((text[: 2 * offset] + utf16(fault) + text[2 * offset :]).decode("utf-16-le").encode())
    return faults


def bombadil_finds(folder, entry, seconds):
    """The faults that Bombadil's trace names within `seconds`, not counting its launches."""
    found, left = set(), seconds
    with serve(folder) as origin:
        for _ in range(bombadil.MOST_LAUNCHES):
            with TemporaryDirectory() as scratch:
                trace = bombadil.run_once(f"{origin}/{entry}", ceil(left), install("bombadil"), Path(scratch))
            times = [(state["timestamp"] - trace[0]["timestamp"]) / 1e6 for state in trace]
            in_time = [state for state, time in zip(trace, times, strict=True) if time <= left]
            found.update(FAULT.findall(json.dumps(in_time)))
            if (left := left - max(times, default=0)) < 1:
                break
    return sorted(found)


def tells_apart(code, faulty, clean):
    with TemporaryDirectory() as scratch:
        (test := Path(scratch, "exported.py")).write_text(code)
        results = [
            subprocess.run([sys.executable, test], env=os.environ | {"APP_URL": url}, capture_output=True, text=True)
            for url in (faulty, clean)
        ]
    return results[0].stderr.endswith("AssertionError\n") and results[1].returncode == 0


def ours_finds(name, agent, seconds, out):
    """The faults that we found, and those of them whose test tells the faulty app from the clean one."""
    target = resolve_target(name)
    with serve(out / "faulty") as faulty, serve(target.folder) as clean:
        explore(f"{faulty}/{target.entry}", agent, seconds=seconds, out=out / "ours", source_maps=False)
        run = Run(out / "ours")
        sightings = [each for each in read_findings(run, read_files(run)) if FAULT.search(each.finding.message)]
        tests = reproduce(run, [finding_quest(each) for each in sightings], tries=1)
        found = {FAULT.search(each.finding.message)[0]: test for each, test in zip(sightings, tests, strict=True)}
        codes = {
            fault: code for fault, test in found.items() for file, code in test.files.items() if file.endswith(".py")
        }
        return sorted(found), [fault for fault, code in codes.items() if tells_apart(code, faulty, clean)]


def measure(name, agent, seconds, count, scout_steps, out):
    """One app's figures. Those already in `out` are not measured again."""
    if not (result := out / "result.json").exists():
        shutil.rmtree(out, ignore_errors=True)
        faults = plant(name, count, scout_steps, out)
        ours, tested = ours_finds(name, agent, seconds, out)
        install("bombadil")
        peer = [*ISOLATED, sys.executable, __file__, name, f"--seconds={seconds}", f"--peer-on={out / 'faulty'}"]
        theirs = json.loads(subprocess.run(peer, stdout=subprocess.PIPE, check=True).stdout)
        result.write_text(json.dumps({"planted": faults, "ours": ours, "tested": tested, "bombadil": theirs}))
    return json.loads(result.read_text())


@app.command(help=__doc__)
def main(
    apps: Annotated[list[str] | None, typer.Argument(help="Suite apps. By default, those of the split.")] = None,
    agent: str = "jamel",
    split: str = "test",
    seconds: float = 60,
    faults: Annotated[int, typer.Option(min=1, max=26, help="In each app.")] = 4,
    scout_steps: int = 300,
    out: Path = Path("runs/planted-faults"),
    peer_on: Annotated[Path | None, typer.Option(hidden=True)] = None,
) -> None:
    if peer_on:
        print(json.dumps(bombadil_finds(peer_on, resolve_target(apps[0]).entry, seconds)))
        return
    totals, setting = (
        dict.fromkeys(("planted", "ours", "tested", "bombadil"), 0),
        f"{agent} {seconds:g}s {faults} {scout_steps}",
    )
    for name in apps or [each.name for each in suite(split)]:
        result = measure(name, agent, seconds, faults, scout_steps, out / re.sub(r"\W+", "-", setting) / name)
        print(name, json.dumps(result), flush=True)
        totals = {key: total + len(result[key]) for key, total in totals.items()}
    print(
        "Of {planted} faults we found {ours}, {tested} with a sound test; Bombadil found {bombadil}.".format(**totals)
    )


if __name__ == "__main__":
    app()
