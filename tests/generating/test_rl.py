"""RL with a policy that writes, on the real model classes with tiny random weights."""

import pytest
import torch
from pages import page

from jamel_workbench.envs.contract import Env, World
from jamel_workbench.models.checkpoint import build_policy, load_policy
from jamel_workbench.models.policy import Spec
from jamel_workbench.records.step import Outcome, Task
from jamel_workbench.store.reader import Run
from jamel_workbench.training.rl.train import train_rl


class Shelf(Env):
    def start(self):
        return page(0), Outcome()

    def act(self, action):
        return page(1), Outcome(float(action == "click('7')"), valid=self.observation.index(action) is not None)


class Shelves(World):
    name, steps, failure_modes = "shelves", 2, ("action_format_error",)

    def tasks(self, split):
        return [Task(split, split)]

    def open(self, task):
        return Shelf()


@pytest.mark.parametrize(("kind", "decoding"), [("qwen2", "free"), ("qwen2_5_vl", "constrained")])
def test_adapters_move_and_the_first_ratio_is_one(exact, standin, tmp_path, kind, decoding):
    options = {"decoding": decoding, "answer_tokens": 6, "predicted_tokens": 4}
    spec = Spec(kind="generating", base=standin(kind), compressor=standin(kind), options=options)
    train_rl(out=tmp_path, env=Shelves(), preset=spec, updates=2, groups=1, group_size=4, validate_every=0)
    run = Run(tmp_path)
    assert all(line["log_prob_gap"] < 1e-4 and "analysis_readable" in line for line in run.metrics)
    assert run.metrics[0]["kl"] < 1e-10 < run.metrics[1]["kl"]
    assert all(len(step.lms) == 1 for step in run.steps)
    before, after = build_policy(spec), load_policy(tmp_path)
    pairs = zip(before.named_parameters(), after.parameters(), strict=True)
    moved = {name for (name, old), new in pairs if not torch.equal(old, new)}
    assert any("lora_B" in name for name in moved) and any("aligner" in name for name in moved)
