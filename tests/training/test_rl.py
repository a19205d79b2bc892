import json
import math
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from switchboard import BUTTONS, Switchboard, Switchboards
from typer.testing import CliRunner

from jamel_workbench.cli import rl
from jamel_workbench.cli.app import app
from jamel_workbench.models.checkpoint import build_policy, load_policy, preset_spec
from jamel_workbench.models.slots.policy import SlotPolicy
from jamel_workbench.records.errors import JamelError
from jamel_workbench.rewards.advantages import assign_credit
from jamel_workbench.store.control import steer
from jamel_workbench.store.reader import Run
from jamel_workbench.training.rl import objective
from jamel_workbench.training.rl.train import train_rl

SMALL = preset_spec("cpu", layers=1, window=1)
TIMES = ("seconds", "wia_seconds", "aiw_seconds")


class Exploration(Switchboards):
    steps = 30
    open_ended = True
    failure_modes = ("repeated_action", "dead_end")


def small(out, targets=(), **options):
    usual = {"env": Exploration(), "preset": SMALL, "updates": 3, "group_size": 4, "branch_steps": 8}
    train_rl(targets, out=out, **usual | {"validate_every": 2, "validation_episodes": 2} | options)
    return Run(out)


def lines(run, name="steps.jsonl"):
    found = map(json.loads, (run.folder / name).read_text().splitlines())
    return [{key: value for key, value in line.items() if key not in TIMES} for line in found]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return small(tmp_path_factory.mktemp("rl"))


def test_anyone_can_recompute_the_advantages_from_steps_jsonl(run):
    def standardised(value, fellows):
        return (value - np.mean(fellows)) / (np.std(fellows, ddof=1) + 1e-6) if len(fellows) > 1 else 0

    rows, episodes, totals, returns = lines(run), defaultdict(list), defaultdict(dict), defaultdict(list)
    for row in rows:
        episodes[row["episode"]].append(row["reward"])
    for row in rows:
        ahead = episodes[row["episode"]][row["step"] - 1 :]
        task, foresight = (sum(0.95**k * value for k, value in enumerate(each)) for each in (ahead, row["lms"]))
        row["return"] = task * (1 + foresight) - 0.1 * (not row["valid"])
        returns[row["state"]].append(row["return"])
        totals[row["update"], row["group"]][row["episode"]] = sum(episodes[row["episode"]])
    for row in rows:
        group = totals[row["update"], row["group"]]
        by_episode = standardised(group[row["episode"]], list(group.values()))
        by_state = standardised(row["return"], returns[row["state"]])
        assert row["advantage"] == pytest.approx(by_episode + by_state, abs=1e-6)
    assert any(row["advantage"] and row["lms"] for row in rows)
    assert [credit.advantage for credit in assign_credit(rows)] == [row["advantage"] for row in rows]


def test_a_group_shares_its_prefix_and_no_gradient_is_lost_by_skipping_it(run):
    shared = defaultdict(list)
    for row in lines(run):
        if row["shared"]:
            shared[row["update"], row["group"], row["step"]].append(row)
    assert shared
    for rows in shared.values():
        assert len(rows) == 4 and len({row["action"] for row in rows}) == 1
        assert sum(row["advantage"] for row in rows) == pytest.approx(0, abs=1e-6)
    assert all(sum(not step.shared for step in rollout.steps) == 8 for rollout in run.rollouts)


def test_every_update_logs_its_figures(run):
    wanted = {"reward", "loss", "kl", "clip_fraction", "entropy", "log_prob_gap", "no_signal", "state_group_sizes"}
    wanted |= {"lms", "lms_baseline", "prediction_loss", "failures", "task_weights", *TIMES}
    assert [line["update"] for line in run.metrics] == [1, 2, 3]
    assert all(wanted <= line.keys() and line["log_prob_gap"] < 1e-4 for line in run.metrics)
    assert run.metrics[0]["kl"] == pytest.approx(0, abs=1e-9) and run.metrics[-1]["kl"] > 1e-9
    failures = [rollout.end.failure for rollout in run.rollouts if rollout.end.failure]
    assert len(failures) == sum(sum(line["failures"].values()) for line in run.metrics) > 0


def test_validation_and_the_live_rollout_are_logged_apart(run):
    validation, live = Run(run.folder / "validation"), Run(run.folder / "live")
    assert [line["update"] for line in validation.metrics] == [0, 2, 3]
    assert all(rollout.start.task.name.startswith("validation") for rollout in validation.rollouts)
    assert all(rollout.start.task.name.startswith("train") for rollout in run.rollouts)
    assert run.summary.best["reward"] == max(line["reward"] for line in validation.metrics)
    assert load_policy(run.folder / "best").spec.kind == "slot"
    assert [step.action for step in live.rollouts[0].steps] == [step.action for step in run.rollouts[0].steps]
    assert len(live.rollouts) == 3


def test_adapters_move_and_base_weights_do_not(tmp_path, monkeypatch):
    policy = build_policy("cpu")
    before = {name: weight.clone() for name, weight in policy.named_parameters()}
    monkeypatch.setattr("jamel_workbench.training.rl.train.starting_policy", lambda *_: policy)
    small(tmp_path, updates=1, validate_every=0)
    moved = {name for name, weight in policy.named_parameters() if not torch.equal(weight, before[name])}
    assert any("lora_B" in name for name in moved) and any("aligner" in name for name in moved)
    assert moved <= policy.trainable().keys()


def test_it_learns_to_press_each_switch_once(tmp_path):
    quick = {"learning_rate": 1e-3, "batch_size": 32, "mixed_precision": True}
    run = small(tmp_path, env=Switchboards(), updates=7, group_size=8, validate_every=7, validation_episodes=8, **quick)
    first, last = Run(run.folder / "validation").metrics
    assert last["reward"] > max(first["reward"] + 1, BUTTONS - 2)
    assert all(line["kl"] > 0 and line["log_prob_gap"] < 0.05 for line in run.metrics)


def test_a_stall_is_retried_from_its_critical_step(tmp_path):
    run = small(tmp_path, "one", updates=6, validate_every=0)
    stalls = {
        (rollout.start.seed, *(step.action for step in rollout.steps[: rollout.end.failure.detected.step - 1]))
        for rollout in run.rollouts
        if rollout.end.failure
    }
    seeds = defaultdict(set)
    for rollout in run.rollouts:
        seeds[rollout.start.seed].add(rollout.steps[0].update)
    retried = [each for each in run.rollouts if each.steps[0].update > min(seeds[each.start.seed])]
    assert retried
    for rollout in retried:
        start = (rollout.start.seed, *(step.action for step in rollout.steps if step.shared))
        assert start in {stall[: 1 + 30 - 8] for stall in stalls}


def test_a_written_reflection_is_filed_and_compared_with_the_detectors(tmp_path, monkeypatch):
    replies = [" repeated action\nStep: 2", " hit the same switch\nStep: 2", " no idea", " dead end\nStep: 99"]
    monkeypatch.setattr(SlotPolicy, "write", lambda self, prompts, limit, opening: replies)
    world = Switchboards()
    world.failure_modes = ("repeated_action",)
    [line] = small(tmp_path, env=world, updates=1, groups=1, validate_every=0).metrics
    assert line["failures"] == {"repeated_action": 3, "hit_the_same_switch": 1}
    assert (line["analysis_readable"], line["analysis_agreement"]) == (0.5, 0.5)


@pytest.mark.parametrize("method", ["grpo", "gigpo"])
def test_the_baselines_neither_predict_nor_reweigh_tasks(tmp_path, method):
    run = small(tmp_path, method=method, reward="amount", updates=2, validate_every=0)
    rows = lines(run)
    assert not any(row["lms"] for row in rows)
    assert {row["reward"] for row in rows} == {0, 0.01}
    assert set(run.metrics[-1]["task_weights"].values()) == {1 / 6}
    assert (len({(row["episode"], row["advantage"]) for row in rows}) == 16) == (method == "grpo")


@pytest.mark.parametrize("how", ["killed", "stopped"])
def test_resuming_is_exact(run, tmp_path, how):
    class Interrupted(Exploration):
        opened = 0

        def open(self, task):
            self.opened += 1
            if self.opened == 26:  # among the rollouts of the third update
                if how == "killed":
                    raise KeyboardInterrupt
                steer(tmp_path, "stop")
            return super().open(task)

    try:
        small(tmp_path, env=Interrupted(), checkpoint_seconds=0)
    except KeyboardInterrupt:
        assert how == "killed"
    assert (Run(tmp_path).status, len(Run(tmp_path).metrics)) == ("stopped", 2)
    train_rl(out=tmp_path, env=Exploration(), resume=True)
    for name in ("steps.jsonl", "ends.jsonl", "metrics.jsonl", "live/steps.jsonl", "validation/metrics.jsonl"):
        assert lines(Run(tmp_path), name) == lines(run, name)
    whole, resumed = (load_file(folder / "weights.safetensors") for folder in (run.folder, tmp_path))
    assert all(torch.equal(whole[name], resumed[name]) for name in whole)


def test_a_crashed_rollout_is_logged_and_left_out(tmp_path):
    class Brittle(Switchboard):
        def act(self, action):
            if action == "click('0')":
                raise RuntimeError("switch 0 broke")
            return super().act(action)

    world = Switchboards()
    world.open = lambda task: Brittle(task.name)
    run = small(tmp_path, env=world, steps=4, validate_every=0)
    crashes = [crash for line in run.metrics for crash in line["crashes"]]
    assert run.status == "done" and 0 < run.summary.crashed == len(crashes) == 24 - len(run.rollouts)
    assert all("switch 0 broke" in crash["error"] for crash in crashes)
    assert all(rollout.end.reason == "steps" for rollout in run.rollouts)


def test_a_world_that_always_crashes_ends_the_run(tmp_path):
    with pytest.raises(JamelError, match="the board caught fire"):
        small(tmp_path, "faulty", env=Switchboards(), updates=50)


def test_a_loss_that_is_not_finite_leaves_the_last_good_checkpoint(tmp_path, monkeypatch):
    real = objective.minibatches

    def poison(update, figures):
        monkeypatch.setattr(
            objective, "minibatches", lambda *given: [[replace(s, advantage=math.nan) for s in real(*given)[0]]]
        )

    with pytest.raises(JamelError, match="not finite at update 2"):
        small(tmp_path, watch=poison, checkpoint_seconds=0, validate_every=0)
    assert Run(tmp_path).status == "failed"
    assert all(weight.isfinite().all() for weight in load_policy(tmp_path).parameters())


def test_the_command_says_when_nothing_is_held_out_and_resumes_by_itself(tmp_path):
    assert rl.rl
    command = ["train", "rl", "--out", str(tmp_path)]
    first = CliRunner().invoke(app, [*command, "one", "--env", Switchboards.name, "--updates", "1", "--steps", "3"])
    assert "no held-out validation" in first.stdout
    second = CliRunner().invoke(app, [*command, "--resume", "--updates", "2", "--json"])
    assert json.loads(second.stdout)["steps"] == 2 * 16 * 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"web": {"phone": True}}, "for web apps"),
        ({"method": "ppo"}, "'grpo'"),
        ({"group_size": 1}, "group_size"),
        ({"reward": "amount"}, "measures no code"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(tmp_path, options, message):
    with pytest.raises(JamelError, match=message):
        small(tmp_path / "out", env=Switchboards(), **options)
    assert not (tmp_path / "out").exists()
