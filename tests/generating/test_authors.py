"""The authors' artefacts, on fixtures built to their layout."""

import json
import shutil
from pathlib import Path
from urllib.request import urlopen

import pyarrow.parquet
import pytest
import torch
from pages import page, screenshot, transition
from safetensors.torch import load_file, save_file
from transformers import AutoModelForImageTextToText

from jamel_workbench.envs.web.suite import suite
from jamel_workbench.envs.web.targets import resolve_target
from jamel_workbench.models.checkpoint import load_policy, preset_spec, save_policy
from jamel_workbench.models.generating.vision import open_screenshot
from jamel_workbench.models.policy import Situation
from jamel_workbench.records.errors import JamelError
from jamel_workbench.records.step import Decision
from jamel_workbench.training.samples import open_runs
from jamel_workbench.training.sft import train_sft


def write_checkpoint(folder, standin, older_names=False):
    shutil.copytree(standin("qwen3_vl"), folder / "compressor")
    actor = Path(shutil.copytree(standin("qwen2_5_vl"), folder / "actor"))
    model = AutoModelForImageTextToText.from_pretrained(standin("qwen2_5_vl"), dtype=torch.float32)
    tensors = load_file(Path(standin("qwen2_5_vl")) / "model.safetensors") if older_names else model.state_dict()
    assert older_names == any(name.startswith("visual.") for name in tensors)
    aligner = torch.nn.ModuleDict({"proj": torch.nn.Linear(48, 32), "norm": torch.nn.LayerNorm(32)})
    named = {f"llm.{name}": each for name, each in tensors.items()} | aligner.state_dict(prefix="aligner.")
    save_file(named, actor / "model.safetensors")
    (actor / "memory_augment_config.json").write_text('{"memory_hidden_size": 48}')
    (folder / "model.json").write_text("{}")
    return model, aligner


@pytest.mark.parametrize("older_names", [False, True])
@torch.no_grad()
def test_their_checkpoint_reads_memory_first_at_flat_positions(exact, standin, tmp_path, older_names):
    model, aligner = write_checkpoint(tmp_path, standin, older_names)
    policy = load_policy(tmp_path)
    assert policy.memory_turn(transition()).parts == (page().screenshot, "Previous action: click('7')")
    memory, decision = policy.remember([transition(0), transition(1)]), Decision("reset()")
    inputs = policy.prepare([Situation(page(text="zzzz" * 9), memory), Situation(page(), memory)])
    ours = policy.score(inputs, [decision] * 2).log_probs[1]

    target = torch.tensor(policy.prompter.tokens(["<action>reset()</action>"])[0])
    ids = torch.cat([inputs[1].prompt.ids[2:], target])
    embeds = model.get_input_embeddings()(ids)
    pixels = policy.prompter.eyes.processor([open_screenshot(page().screenshot)], return_tensors="pt")
    embeds[ids == model.config.image_token_id] = model.model.get_image_features(**pixels).pooler_output[0]
    tokens = aligner.norm(aligner.proj(memory))
    tokens *= min(1, embeds[: -len(target)].square().mean().sqrt() / tokens.square().mean().sqrt())
    logits = model(inputs_embeds=torch.cat([tokens, embeds])[None]).logits[0, -len(target) - 1 : -1]
    assert ours.item() == pytest.approx(logits.log_softmax(-1).gather(1, target[:, None]).sum().item(), abs=5e-3)

    save_policy(policy, tmp_path / "tuned")
    assert load_policy(tmp_path / "tuned").score(inputs, [decision] * 2).log_probs[1] == ours


def test_their_wording_can_be_supplied(standin, tmp_path):
    write_checkpoint(tmp_path, standin)
    (tmp_path / "prompt.txt").write_bytes("\ufeffStep $step costs $5.\r\n<image>$page".encode())
    text = load_policy(tmp_path).prompt(Situation(page(text="<image> $step"), torch.zeros(3, 48))).text
    assert text.startswith("[3 memories]<|im_start|>user\nStep 3 costs $5.\n<|image_pad|><image> $step")


@pytest.mark.parametrize("lost", ["aligner.norm.bias", "llm.lm_head.weight"])
def test_a_missing_tensor_is_named(standin, tmp_path, lost):
    write_checkpoint(tmp_path, standin)
    path = tmp_path / "actor" / "model.safetensors"
    save_file({name: each.clone() for name, each in load_file(path).items() if name != lost}, path)
    with pytest.raises(JamelError, match=f"lacks the tensor {lost.removeprefix('llm.')}"):
        load_policy(tmp_path)


def test_a_compressor_that_does_not_fit_is_refused(standin, tmp_path):
    write_checkpoint(tmp_path, standin)
    shutil.copytree(standin("qwen2_5_vl"), tmp_path / "compressor", dirs_exist_ok=True)
    with pytest.raises(JamelError, match="takes memories 48 wide"):
        load_policy(tmp_path)


TREE = "RootWebArea 'Shop'\n\t[4] generic ''\n\t\t[5] textbox 'Find'\n\t\t[a9] button \"Ada's cart\""
SESSION = [
    (0, 'click("a9")', 1),
    (0, "fill('5', 'lamp')", 1),
    (0, "reset()", 0),
    (1, "oops(", 0),
    (1, "scroll(0, 300)", 1),
    (1, "hover('4')", 0),
]


def write_parquet(path, apps=("weibo", "zol"), without=""):
    rows = [
        {
            "session_id": f"session-{app}",
            "episode_idx": episode,
            "step_idx": step,
            "target_app": app,
            "start_url": f"http://127.0.0.1/{app}/index.html",
            "before_observation_str": TREE,
            "before_screenshot": screenshot(step, kind="PNG"),
            "response": f"<think>Why not.</think><action>{action}</action>",
            "action": action,
            "reward": reward,
        }
        for step, (episode, action, reward) in enumerate(SESSION)
        for app in apps
    ]
    table = pyarrow.Table.from_pylist(rows[::-1])
    pyarrow.parquet.write_table(table.drop_columns([without] if without else []), path)
    return path


def test_training_from_their_parquet(standin, tmp_path, monkeypatch):
    monkeypatch.setenv("JAMEL_CACHE", str(tmp_path / "cache"))
    path = write_parquet(tmp_path / "train.parquet")
    [run] = open_runs([path])
    steps = [step for step, _ in run.transitions(run.rollouts[0], screenshots=True)]
    assert [step.deed for step in steps[:2]] == ['click: button "Ada\'s cart"', 'fill: textbox "Find"']
    assert [bool(step.choice) for step in steps] == [True, True, True, False, True, True]
    assert "generic" not in steps[0].before.text and steps[0].before.screenshot != steps[1].before.screenshot
    spec = preset_spec("vlm", base=standin("qwen2_5_vl"))
    summary = train_sft(path, out=tmp_path / "agent", preset=spec, updates=1)
    assert summary.samples == 4 and len(summary.held_out) == 1  # The invalid step and the unrewarded end are cut.


def test_their_evaluation_files_and_bad_ones(tmp_path, monkeypatch):
    monkeypatch.setenv("JAMEL_CACHE", str(tmp_path / "cache"))
    (folder := tmp_path / "files").mkdir()
    for name in ("a.parquet", "b.parquet"):
        write_parquet(folder / name, ["weibo"], without="session_id")
    assert [len(rollout.steps) for rollout in open_runs([folder])[0].rollouts] == [6, 6]
    with pytest.raises(JamelError, match="no column reward"):
        open_runs([write_parquet(tmp_path / "short.parquet", without="reward")])
    (folder / "a.parquet").write_bytes(b"version https://git-lfs")
    with pytest.raises(JamelError, match=r"Cannot read .*a\.parquet"):
        open_runs([folder])


def test_a_scalewob_folder_is_a_suite(tmp_path, monkeypatch):
    apps = ["temu", "keep", "weibo"]
    for app in apps:
        (tmp_path / app).mkdir()
        (tmp_path / app / "index.html").write_text(f"<h1>{app}</h1>")
    listing = json.dumps([{"id": app, "name": app.title()} for app in apps], indent=1)
    (tmp_path / "environments.json").write_text(listing, encoding="utf-8-sig", newline="\r\n")
    monkeypatch.setenv("JAMEL_SCALEWOB", str(tmp_path))
    assert [app.name for app in suite("test")] == ["temu", "keep"] and len(suite()) == 3
    with resolve_target("weibo").open() as url, urlopen(url) as response:
        assert url.endswith("/weibo/index.html") and b"<h1>weibo</h1>" in response.read()
    monkeypatch.setenv("JAMEL_SCALEWOB", str(tmp_path / "temu"))
    with pytest.raises(JamelError, match=r"environments\.json is missing"):
        suite()
