"""Several browsers, resuming, and the exit code."""

import json

import pytest
from sites import write_site
from typer.testing import CliRunner

from jamel_workbench.cli.play import app
from jamel_workbench.records.errors import JamelError
from jamel_workbench.rollout.campaign import campaign
from jamel_workbench.store.reader import Run

PAGE = "".join(f'<button onclick="window.{name} = 1">{name}</button>' for name in ("a", "b", "c", "d"))


def test_browsers_share_a_covered_set_that_survives_a_kill(tmp_path):
    site, out = write_site(tmp_path / "site", {"index.html": PAGE}), tmp_path / "run"
    options = {"resume": True, "out": out, "screenshots": False}
    assert campaign(site, "untried", browsers=2, steps=1, **options).steps == 2
    (out / "summary.json").unlink()
    with (out / "steps.jsonl").open("a") as log:
        log.write('{"step": 2, "act')

    summary = campaign(site, "untried", browsers=2, steps=5, **options)
    assert (summary.steps, summary.rewarded_steps, summary.gained.functions) == (12, 4, 4)
    assert [len(rollout.steps) for rollout in Run(out).rollouts] == [1, 1, 5, 5]
    with pytest.raises(JamelError, match="not an exploration of shop"):
        campaign("shop", "untried", **options)


def test_findings_fail_the_command_only_when_asked(tmp_path):
    site = write_site(tmp_path / "site", {"index.html": "<script>missing()</script>"})
    command = ["explore", str(site), "--agent=untried", "--steps=1", "--json", "--resume", f"--out={tmp_path / 'run'}"]
    plain, strict = CliRunner().invoke(app, command), CliRunner().invoke(app, [*command, "--fail-on-findings"])
    assert (plain.exit_code, strict.exit_code) == (0, 1)
    assert [finding["step"] for finding in json.loads(strict.stdout)["findings"]] == [0]
