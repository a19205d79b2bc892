import json
from dataclasses import replace

import numpy as np
import pytest
from plotly.graph_objects import Figure
from switchboard import Switchboard, Switchboards
from typer.testing import CliRunner

from jamel_workbench.agents.scripted import RandomAgent
from jamel_workbench.analysis import evaluation
from jamel_workbench.analysis.comparison import compare
from jamel_workbench.analysis.curves import family_curves, mean_curves
from jamel_workbench.analysis.evaluation import evaluate
from jamel_workbench.analysis.intervals import geometric_mean, geometric_ratio, mean
from jamel_workbench.cli.evaluate import app
from jamel_workbench.records.errors import JamelError
from jamel_workbench.records.step import Outcome
from jamel_workbench.rollout.explore import explore
from jamel_workbench.store.control import steer
from jamel_workbench.store.reader import Run

WORLD = Switchboards.name


class Quest(Switchboard):
    """Won by pressing ten switches; otherwise the steps run out."""

    def start(self):
        observation, outcome = super().start()
        return replace(observation, goal="Press ten switches."), outcome

    def act(self, action):
        self.pressed.add(action)
        won = len(self.pressed) == 10
        return self.observation, Outcome(reward=float(won), success=won or None)


class Quests(Switchboards):
    def open(self, task):
        if task.name == "locked":
            raise JamelError("The door is [bold]locked.")
        return Quest(task.name)


@pytest.fixture(autouse=True)
def runs_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("JAMEL_RUNS", str(tmp_path / "runs"))


def test_intervals_resample_families_and_cover_the_truth():
    rng, families = np.random.default_rng(0), np.repeat(np.arange(30), 4).astype(str).tolist()
    draws = [mean(np.repeat(rng.normal(size=30), 4), families).interval for _ in range(60)]
    assert 0.85 <= np.mean([low < 0 < high for low, high in draws]) <= 1
    assert np.mean([high - low for low, high in draws]) == pytest.approx(2 * 1.96 / 30**0.5, rel=0.1)


def test_geometric_figures_average_seeds_first_and_count_zero_as_one():
    families = ["a", "a", "b", "b"]
    assert geometric_mean([0, 8, 100, 100], families).value == pytest.approx(20)
    assert geometric_ratio([0, 8, 100, 100], [0, 0, 25, 25], families).value == pytest.approx(4)
    assert geometric_mean([2, 8], ["a", "a"]) == (5, (2, 8))
    assert mean([3], ["a"]) == (3, None)


def test_agents_play_the_same_plans_and_stored_runs_give_the_same_figures(tmp_path):
    comparison = evaluate(agents=["untried", "random"], env=WORLD, seeds=2, out=tmp_path / "eval")
    untried, random = comparison.agents.values()
    rewarded = [step.reward for each in Run(tmp_path / "eval").rollouts[12:] for step in each.steps]
    assert (untried.rollouts, untried.rewarded_steps, untried.success) == (12, 12, None)
    assert random.rewarded_steps == random.gained["functions"] == sum(rewarded) / 12
    [pair] = comparison.pairs
    assert pair.rollouts == 12 and pair.functions_ratio == pytest.approx(12 / random.functions_geomean)
    assert comparison.notes == []
    stored = json.loads((tmp_path / "eval" / "comparison.json").read_text())
    assert stored == compare([tmp_path / "eval"] * 2).model_dump(mode="json")
    for by in ("steps", "seconds"):
        ends = [trace.y[-1] for trace in Figure(mean_curves(comparison, by=by).to_dict()).data]
        assert ends == pytest.approx([12, random.rewarded_steps])
    assert len(Figure(family_curves(comparison).to_dict()).data) == 2 * 6


def test_a_crashed_rollout_is_listed_and_counts_with_what_it_earned():
    figures = evaluate(["sound", "faulty"], "untried", env=WORLD).agents["untried"]
    assert figures.rewarded_steps == (12 + 2) / 2
    assert [(each.task, each.reason) for each in figures.failed] == [
        ("faulty", "crashed at step 2: the board caught fire")
    ]


def test_success_counts_timeouts_and_crashes_as_failures():
    comparison = evaluate(["a", "b", "c", "locked"], ["untried", "random"], env=Quests(), steps=10)
    assert [figures.success for figures in comparison.agents.values()] == [0.75, 0]
    assert comparison.pairs[0].success == 0.75 and comparison.pairs[0].functions_ratio is None
    assert mean_curves(comparison).data[0].y[-2:] == (0, 0.75)
    assert evaluate(agents="random", env=Quests(), steps=1, episodes=2).agents["random"].success == 0


def test_an_evaluation_in_which_nothing_starts_fails_with_the_cause():
    with pytest.raises(JamelError, match="locked"):
        evaluate("locked", ["untried", "random"], env=Quests())


def test_a_stopped_evaluation_says_so(tmp_path):
    comparison = evaluate(
        agents=["untried", "random"], env=WORLD, out=tmp_path, watch=lambda *_: steer(tmp_path, "stop")
    )
    assert list(comparison.agents) == ["untried"] and len(comparison.agents["untried"].failed) == 6
    assert "not complete: stopped" in comparison.notes[0]


def test_unlike_runs_are_compared_with_a_warning():
    first, second = explore("a", "untried", env=WORLD, steps=3), explore("b", "random", env=WORLD, steps=5)
    comparison = compare([first.folder, second.folder])
    assert comparison.pairs == [] and "same tasks" in comparison.notes[0] and "3 steps, 5 steps" in comparison.notes[1]


def test_memory_modes_reach_the_agent_and_name_it(monkeypatch):
    asked = []
    monkeypatch.setattr(
        evaluation, "load_agent", lambda name, _, mode="latent": asked.append((name, mode)) or RandomAgent()
    )
    names = ["jamel", "jamel:none", "C:/runs/a:shuffled"]
    assert list(evaluate("a", names, env=WORLD, steps=1).agents) == names
    assert asked == [("jamel", "latent"), ("jamel", "none"), ("C:/runs/a", "shuffled")]


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ({"agents": ["random", "untryed"]}, "Did you mean 'untried'"),
        ({"agents": ["random", "random"]}, "Give each one once"),
        ({"agents": ["random:none"]}, "no latent memory"),
        ({"agents": []}, "no agent"),
        ({"seeds": 0}, "--seeds"),
        ({"episodes": 0}, "--episodes"),
        ({"width": 0}, "--width"),
    ],
)
def test_bad_input_is_refused_before_a_folder_is_made(arguments, advice, tmp_path):
    with pytest.raises(JamelError, match=advice):
        evaluate(env=WORLD, **{"agents": "random"} | arguments)
    assert not (tmp_path / "runs").exists()


def test_the_commands(tmp_path):
    out = str(tmp_path / "eval")
    arguments = ["eval", "[red]a", "faulty", "--env", WORLD, "--agent", "untried", "--agent", "random", "--out", out]
    printed = json.loads(CliRunner().invoke(app, [*arguments, "--json"]).stdout)
    assert printed["agents"]["untried"]["rewarded_steps"] == 7
    table = CliRunner().invoke(app, ["compare", out]).stdout
    assert "7.0 [2.0, 12.0]" in table and "the board caught fire" in table and "[red]a" in table
