"""Every panel, drawn from whole, damaged and half-written runs, without a browser."""

import json
import shutil

import pytest
from plotly.graph_objects import Figure
from synthetic_runs import Player, evaluated, explored, exploring, trained

from jamel_workbench.dashboard.forms import act
from jamel_workbench.dashboard.page import PANELS
from jamel_workbench.dashboard.panels import Request, refresh
from jamel_workbench.dashboard.shelf import Shelf
from jamel_workbench.dashboard.view import Choices, View
from jamel_workbench.records.errors import JamelError
from jamel_workbench.records.run import RunInfo
from jamel_workbench.store.writer import RunWriter


@pytest.fixture(autouse=True)
def no_unexpected_errors(caplog):
    yield
    assert not [record for record in caplog.get_records("call") if record.name.startswith("jamel")]


def drawn(root, names=PANELS, **choices):
    answer = refresh(Shelf(root), PANELS, Request(choices=Choices(**choices), shown=dict.fromkeys(names, "")))
    return {name: panel.get("figure") or panel["html"] for name, panel in answer["panels"].items()}


def contents(folder):
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


@pytest.mark.parametrize("write", [explored, evaluated, trained])
def test_figures_are_valid_text_stays_text_and_no_byte_changes(tmp_path, write):
    write(tmp_path / "run")
    before = contents(tmp_path)
    panels = drawn(tmp_path, step=3)
    figures = [Figure(json.loads(content)) for content in panels.values() if content.startswith("{")]
    assert len(figures) >= 5
    for figure in figures:
        figure.update_traces(customdata=None)  # never shown
        assert "<img" not in str(figure.to_dict()) and "<a " not in str(figure.to_dict())
    assert not any("<img id=injected" in content for content in panels.values())
    assert contents(tmp_path) == before


def test_a_run_opens_without_its_agent_or_environment(tmp_path):
    info = RunInfo(kind="explore", agent="/gone/checkpoint", env="gone.module:World")
    with RunWriter(tmp_path, info) as writer:
        Player(writer, agent=info.agent).play(2).end()
    assert "Step 2" in drawn(tmp_path, ["explore.screen"])["explore.screen"]


@pytest.mark.parametrize("name", ["run.json", "summary.json", "starts.jsonl", "details.jsonl.gz", "memory.f16"])
def test_a_damaged_file_is_named(tmp_path, name):
    (explored(tmp_path / "run") / name).write_bytes(b"{oops\n")
    assert any(name in content and 'role="alert"' in content for content in drawn(tmp_path).values())


def test_steps_before_the_damage_are_shown(tmp_path):
    log = explored(tmp_path / "run") / "steps.jsonl"
    lines = log.read_bytes().splitlines(keepends=True)
    log.write_bytes(b"".join([*lines[:5], b"oops\n", *lines[6:]]))
    panels = drawn(tmp_path)
    assert "damaged at line 6" in panels["header.notice"] and "Step 5" in panels["explore.screen"]


def test_a_killed_run_shows_what_it_has(tmp_path):
    with exploring(tmp_path / "live") as player:
        player.play(3)
        copy = shutil.copytree(tmp_path / "live", tmp_path / "runs" / "copy")
    (copy / "process.json").unlink()
    with (copy / "steps.jsonl").open("ab") as log:
        log.write(b'{"step": 4, "act')
    panels = drawn(tmp_path / "runs")
    assert "killed" in panels["header.current"] and "without finishing" in panels["header.notice"]
    assert "Step 3" in panels["explore.screen"]
    with pytest.raises(JamelError, match="killed"):
        act(View(Shelf(tmp_path / "runs"), Choices()), "pause")


@pytest.mark.parametrize("kind", ["explore", "collect", "eval", "sft", "rl"])
def test_each_kind_of_run_draws_from_its_first_moment(tmp_path, kind):
    with RunWriter(tmp_path / "run", RunInfo(kind=kind, agent="jamel")) as writer:
        assert "running" in drawn(tmp_path)["header.current"]
        player = Player(writer)
        assert "<img" in drawn(tmp_path)["explore.screen"]
        player.play(1)
        assert drawn(tmp_path)["memory.map"]


def test_choices_out_of_range_land_on_the_nearest_step(tmp_path):
    explored(tmp_path / "run", steps=4)
    assert "Step 4" in drawn(tmp_path, ["explore.screen"], rollout=7, step=99)["explore.screen"]
    assert "There is no run" in drawn(tmp_path, run="deleted")["header.notice"]


def test_parts_of_a_run_are_not_listed_and_live_rollouts_are_followed(tmp_path):
    with RunWriter(tmp_path / "rl", RunInfo(kind="rl", agent="jamel")), exploring(tmp_path / "rl" / "live") as player:
        player.play(2)
        view = View(Shelf(tmp_path), Choices())
        assert [entry.name for entry in view.shelf.listed] == ["rl"]
        assert view.position["live"] and view.step.step == 2


def test_a_resumed_run_is_read_afresh(tmp_path):
    shelf, info = Shelf(tmp_path), RunInfo(kind="sft", agent="mine")
    with RunWriter(tmp_path / "run", info) as writer:
        mark = writer.mark()
        writer.metrics(update=1, loss=9)
    assert View(shelf, Choices()).metrics == [{"update": 1, "loss": 9}]
    with RunWriter(tmp_path / "run", info, resume=mark) as writer:
        writer.metrics(update=1, loss=0.125)
    assert View(shelf, Choices()).metrics == [{"update": 1, "loss": 0.125}]
