import math
from contextlib import nullcontext

import pytest
import torch
from safetensors.torch import load_file
from switchboard import BUTTONS, Switchboards

from jamel_workbench.analysis.influence import probe, read_report
from jamel_workbench.models.checkpoint import build_policy, load_policy
from jamel_workbench.records.errors import JamelError
from jamel_workbench.rollout.collect import collect
from jamel_workbench.rollout.explore import explore
from jamel_workbench.store.control import steer
from jamel_workbench.store.reader import Run
from jamel_workbench.training import sft
from jamel_workbench.training.sft import train_sft


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    collect(agent="random", env=Switchboards(), episodes=24, out=folder)
    return folder


@pytest.fixture(scope="module")
def trained(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    train_sft(data, out=folder, updates=40, sharpness=2)
    return folder


def test_validation_loss_falls_on_apps_held_out_whole(trained):
    run = Run(trained)
    losses = [line["validation_loss"] for line in run.metrics if "validation_loss" in line]
    assert losses[-1] < losses[0] - 0.2
    assert len(run.summary.held_out) == 1


def test_the_agent_learns_to_use_its_memory(trained, tmp_path):
    def score(memory):
        runs = [
            explore("unseen", trained, env=Switchboards(), memory=memory, seed=seed, out=tmp_path / f"{memory}{seed}")
            for seed in range(3)
        ]
        return sum(run.rewarded_steps for run in runs) / 3

    assert score("latent") >= BUTTONS - 1
    assert max(score("none"), score("shuffled")) <= BUTTONS - 2


def test_adapters_move_and_base_weights_do_not(trained):
    before, after = build_policy("cpu"), load_policy(trained)
    pairs = zip(before.named_parameters(), after.parameters(), strict=True)
    moved = {name for (name, old), new in pairs if not torch.equal(old, new)}
    assert any("lora_B" in name for name in moved) and any("aligner" in name for name in moved)
    assert moved <= after.trainable().keys()
    assert all("lora_" in name for name in after.trainable() if name.startswith("network.base."))


@pytest.mark.parametrize("interruption", ["stop", "interrupt"])
def test_resuming_gives_what_an_unbroken_run_gives(data, tmp_path, interruption):
    def interrupt(update, figures):
        if update == 3 and interruption == "stop":
            steer(tmp_path / "broken", "stop")
        elif update == 3:
            raise KeyboardInterrupt

    train_sft(data, out=tmp_path / "whole", updates=6)
    with pytest.raises(KeyboardInterrupt) if interruption == "interrupt" else nullcontext():
        train_sft(data, out=tmp_path / "broken", updates=6, watch=interrupt, checkpoint_seconds=0)
    assert Run(tmp_path / "broken").status == "stopped"
    train_sft(out=tmp_path / "broken", resume=True)
    whole, resumed = (load_file(tmp_path / name / "weights.safetensors") for name in ("whole", "broken"))
    assert all(torch.equal(whole[name], resumed[name]) for name in whole)
    assert [line["update"] for line in Run(tmp_path / "broken").metrics] == list(range(7))
    assert Run(tmp_path / "broken").status == "done"


def test_a_run_is_neither_overwritten_nor_resumed_differently(data, trained):
    with pytest.raises(JamelError, match="--resume"):
        train_sft(data, out=trained)
    with pytest.raises(JamelError, match="sharpness"):
        train_sft(data, out=trained, sharpness=3, resume=True)


def test_a_loss_that_is_not_finite_keeps_the_last_checkpoint(data, tmp_path, monkeypatch):
    losses = sft.sample_losses

    def poison(update, figures):
        monkeypatch.setattr(sft, "sample_losses", lambda *args: losses(*args) * math.nan)

    with pytest.raises(JamelError, match="not finite at update 2"):
        train_sft(data, out=tmp_path, updates=5, watch=poison, checkpoint_seconds=0)
    assert Run(tmp_path).status == "failed"
    assert all(parameter.isfinite().all() for parameter in load_policy(tmp_path).parameters())


def test_a_folder_without_runs_names_the_command(tmp_path):
    with pytest.raises(JamelError, match="jamel collect"):
        train_sft(tmp_path, out=tmp_path / "out")


def test_removing_the_memory_of_a_switch_changes_the_decision(trained, tmp_path):
    explore("unseen", trained, env=Switchboards(), steps=40, out=tmp_path / "run")
    report = probe(tmp_path / "run", step=BUTTONS - 1, out=tmp_path / "probe")
    assert report == read_report(tmp_path / "probe")
    recorded = Run(tmp_path / "run").transition(Run(tmp_path / "run").steps[BUTTONS - 2]).decision
    assert report.probability == pytest.approx(math.exp(recorded.log_prob), abs=1e-3)
    assert report.probability > 2 * report.without_memory
    assert [removal.step for removal in report.removals] == list(range(1, BUTTONS - 1))
    assert max(removal.shift for removal in report.removals) > 0.1
    assert [each.name for each in report.probes] == ["outcome"]
    with pytest.raises(JamelError, match="steps 1 to 40"):
        probe(tmp_path / "run", step=41)
