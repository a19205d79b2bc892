"""From recorded runs to a reloaded agent, and the real small model."""

import pytest
import torch
from pages import Galleries, page
from safetensors.torch import load_file
from transformers import AutoProcessor

from jamel_workbench.models.checkpoint import build_policy, preset_spec
from jamel_workbench.models.generating.decoding import token_log_probs
from jamel_workbench.models.generating.packing import Tail
from jamel_workbench.models.generating.vision import open_screenshot
from jamel_workbench.models.policy import Situation
from jamel_workbench.models.pretrained import best_device, load_part
from jamel_workbench.records.errors import JamelError
from jamel_workbench.rollout.collect import collect
from jamel_workbench.store.reader import Run
from jamel_workbench.training.sft import train_sft


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return collect(agent="untried", out=tmp_path_factory.mktemp("data"), env=Galleries()).folder


def test_a_warmed_up_policy_trains_resumes_and_explores(data, standin, tmp_path):
    spec = preset_spec("paper", base=standin("qwen2_5_vl"), compressor=standin("qwen3_vl"))
    options = {"updates": 6, "recall_updates": 3, "batch_size": 3, "checkpoint_seconds": 0, "validations": 1}
    train_sft(data, out=tmp_path / "whole", preset=spec, **options)

    def interrupt(update, figures):
        if update in (2, 5) and update not in stops:
            stops.append(update)
            raise KeyboardInterrupt

    stops = []
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            train_sft(data, out=tmp_path / "broken", preset=spec, resume=True, watch=interrupt, **options)
    train_sft(out=tmp_path / "broken", resume=True)
    whole, broken = (load_file(tmp_path / name / "weights.safetensors") for name in ("whole", "broken"))
    torch.testing.assert_close(whole, broken, rtol=0, atol=0 if best_device().type == "cpu" else 5e-3)
    assert [line["update"] for line in Run(tmp_path / "broken").metrics if "shuffled_recall_loss" in line] == [3]
    collect(agent=tmp_path / "whole", out=tmp_path / "run", env=Galleries())
    assert [step.valid for step in Run(tmp_path / "run").steps] == [True] * 12


def test_wrong_options_are_refused(data, standin, tmp_path):
    with pytest.raises(JamelError, match="Did you mean 'decoding'"):
        build_policy(preset_spec("lm", decodng="free"))
    with pytest.raises(JamelError, match="recall"):
        train_sft(
            data, out=tmp_path, preset=preset_spec("lm", base=standin("qwen2"), history_steps=2), recall_updates=1
        )


@torch.no_grad()
def test_the_real_vlm_reads_what_its_own_processor_would_give_it(exact):
    policy, seen = build_policy("vlm"), page(size=(1280, 720))
    situation = Situation(seen, torch.empty(0, policy.memory_width), instructions="Explore.")
    prompt, system = policy.prompt(situation), policy.turns(situation, "")[0].parts[0]
    processor = load_part(AutoProcessor, policy.spec.base, "processor", backend="pil")
    messages = [
        {"role": "system", "content": [{"type": "text", "text": system}]},
        {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": seen.text}]},
    ]
    text = processor.apply_chat_template(messages, add_generation_prompt=True)
    unsplit = {"do_image_splitting": False, "size": {"longest_edge": 512}}
    inputs = processor(text=text, images=[open_screenshot(seen.screenshot)], return_tensors="pt", **unsplit)
    assert inputs.input_ids[0].tolist() == prompt.ids.tolist()
    ours = token_log_probs(policy.backbone, policy.backbone.read([prompt], [Tail()])[1][0], 1.0)[0]
    stock = policy.backbone.model(**inputs.to(ours.device), logits_to_keep=1).logits[0, -1]
    torch.testing.assert_close(ours, stock.log_softmax(-1), atol=2e-3, rtol=0)
