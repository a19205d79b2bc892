"""The meter against what really ran, step by step, in Chromium."""

import random
import shutil

import pytest
from playwright.sync_api import sync_playwright
from programs import RUNTIME, Program

from jamel_workbench.coverage.cache import parse
from jamel_workbench.coverage.covered import Covered
from jamel_workbench.records.code import KINDS


@pytest.fixture(scope="module")
def session():
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        session = page.context.new_cdp_session(page)
        session.send("Profiler.enable")
        session.send("Profiler.startPreciseCoverage", {"callCount": True, "detailed": True})
        yield session


def evaluate(session, expression):
    answer = session.send("Runtime.evaluate", {"expression": expression, "returnByValue": True})
    assert "exceptionDetails" not in answer
    return answer["result"].get("value")


@pytest.mark.parametrize("seed", range(25))
def test_each_step_reports_exactly_the_units_that_it_ran(session, seed):
    program, choices, covered = Program(seed), random.Random(seed), Covered()
    source = f"{program.source}\n//# sourceURL=program{seed}.js"
    tracked = covered.track(parse(source), "/program.js")
    units = [(KINDS[unit["kind"]], int(unit["start"])) for unit in tracked.script.units]
    assert sorted(unit for unit in units if unit[0] != "lines") == sorted(unit[:2] for unit in program.units)

    evaluate(session, RUNTIME)
    seen = set()
    for step in [source, *(f"act({choices.randrange(1000)})" for _ in range(20))]:
        evaluate(session, step)
        for entry in session.send("Profiler.takePreciseCoverage")["result"]:
            if entry["url"] == f"program{seed}.js":
                covered.fold(tracked, entry["functions"])
        outcome, logged = covered.outcome(), set(evaluate(session, "drain()"))
        truth = {(kind, start) for kind, start, mark in program.units if mark in logged}
        ran, new = ({units[row] for row in rows.get(tracked.script.key, [])} for rows in (outcome.ran, outcome.new))
        assert {unit for unit in ran if unit[0] != "lines"} == truth
        assert {unit for unit in new if unit[0] != "lines"} == truth - seen
        assert outcome.reward == bool(truth - seen)
        assert not outcome.unmeasured
        seen |= truth
