"""Keys, caches and limits, with no browser."""

import threading

import numpy as np
import pytest

from jamel_workbench.coverage import cache, parsing
from jamel_workbench.coverage.cache import parse
from jamel_workbench.coverage.covered import Covered, Ledger


def whole(source, block=True):
    return [{"functionName": "", "isBlockCoverage": block, "ranges": [span(0, len(source))]}]


def span(start, end, count=1):
    return {"startOffset": start, "endOffset": end, "count": count}


def load(covered, source, form="file", url="/app.js", paid=True, **where):
    covered.fold(covered.track(parse(source, form), url, **where), whole(source), paid)
    return covered.outcome()


@pytest.mark.parametrize("form", ["file", "inline", "handler", "eval"])
@pytest.mark.parametrize(
    "template",
    ["boot('{}')", "boot({})", "boot(`a{}`)", "boot() // built {}", "callback_1000000{}()", "a()\n//# sourceURL=t/{}"],
)
def test_a_nonce_pays_once(form, template):
    covered = Covered()
    rewards = [load(covered, template.format(nonce), form, document=nonce).reward for nonce in (7, 1234, 56)]
    assert rewards == [1, 0, 0]


def test_files_and_modules_that_only_look_alike_stay_apart():
    covered = Covered()
    assert [load(covered, f"add('{name}')", url=f"/{name}.js").reward for name in ("en", "fr")] == [1, 1]
    assert [load(covered, f"add()\n//# sourceURL={name}", "eval").reward for name in ("en", "fr")] == [1, 1]


def test_handlers_on_other_lines_stay_apart_but_cannot_pay_for_ever():
    covered = Covered()
    clicks = [("dark", 5), ("light", 6), ("nonce", 6), ("dark", 9)]
    assert [load(covered, f"theme('{name}')", "handler", line=line).reward for name, line in clicks] == [1, 1, 0, 0]
    assert not any([load(covered, f"save({line})", "handler", line=line).reward for line in range(1, 100)][32:])


def test_what_start_up_ran_never_pays():
    covered = Covered()
    start, step = load(covered, "boot()", paid=False), load(covered, "boot()", url="/app.js?token=secret")
    assert (start.reward, start.ran, step.reward, step.new, step.scripts) == (0, {}, 0, {}, ())
    assert start.unpaid == step.ran != {}


def test_a_shared_ledger_pays_one_thread():
    ledger, rewards = Ledger(), []
    threads = [threading.Thread(target=lambda: rewards.append(load(Covered(ledger), "go()").reward)) for _ in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(rewards) == [0] * 7 + [1]


def test_coarse_coverage_credits_only_the_function_and_says_so():
    covered, source = Covered(), "function f() { if (a) b() };"
    coarse = [{"functionName": "f", "isBlockCoverage": False, "ranges": [span(0, len(source) - 1)]}]
    covered.fold(covered.track(parse(source), "/app.js"), coarse)
    outcome = covered.outcome()
    assert (outcome.gained.functions, outcome.gained.total) == (1, 1)
    assert "before coverage began" in outcome.unmeasured[0]


@pytest.mark.parametrize("source", ["if (a", "class { x = ", "a && ()", "x ? : 1; function ("])
def test_broken_code_is_named_as_unmeasured(source):
    assert "could not read" in load(Covered(), source).unmeasured[0]


@pytest.mark.parametrize(
    "source", ["", "// nothing", "\ufeffgo()", "using = go", "go('\ud800')", "#!/usr/bin/env node\ngo()"]
)
def test_odd_but_sound_scripts(source):
    outcome = load(Covered(), source)
    assert (outcome.gained.statements, outcome.unmeasured) == (source.count("go"), ())


def test_a_script_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(parsing, "MAX_SOURCE", 10)
    with pytest.raises(parsing.TooLarge, match="past the limit"):
        parse("aLongerScript()")


def test_a_large_table_comes_from_disk_and_survives_damage(tmp_path, monkeypatch):
    monkeypatch.setenv("JAMEL_CACHE", str(tmp_path))
    source = "if (a) b(() => c || d);\n" * 3000
    first = parse(source).table
    (saved,) = (tmp_path / "units").iterdir()
    cache._parsed.clear()
    with monkeypatch.context() as patched:
        patched.setattr(cache, "tabulate", None)
        again = parse(source).table
    assert all(np.array_equal(value, vars(again)[name]) for name, value in vars(first).items())
    saved.write_bytes(saved.read_bytes()[:1000])
    cache._parsed.clear()
    assert np.array_equal(parse(source).table.units, first.units)
