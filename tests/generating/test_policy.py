"""The generating policy on the real Qwen classes, with tiny random weights."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from pages import page, transition
from safetensors.torch import load_file, save_file
from transformers import AutoConfig, AutoModel, AutoModelForImageTextToText

from jamel_workbench.models import pretrained
from jamel_workbench.models.checkpoint import build_policy, load_policy, save_policy
from jamel_workbench.models.generating import backbone as backbone_module
from jamel_workbench.models.generating.decoding import answer, token_log_probs
from jamel_workbench.models.generating.memory import step_turn
from jamel_workbench.models.generating.packing import Tail
from jamel_workbench.models.generating.vision import open_screenshot
from jamel_workbench.models.policy import Sampling, Situation, Spec
from jamel_workbench.records.errors import JamelError
from jamel_workbench.records.step import Decision

KINDS = ["qwen2", "qwen2_5_vl", "qwen3_vl"]
MODES = ["constrained", "free"]


def situation(policy, memories=3, observation=None, seed=0):
    rows = torch.randn(64, policy.memory_width, generator=torch.Generator().manual_seed(seed))
    return Situation(observation or page(), rows[:memories], instructions="Explore the app.")


def ragged(policy):
    pages = [page(0), page(1, (224, 56), range(25)), page(2, None, [4]), page(0), page(3, (56, 140))]
    return policy.prepare([situation(policy, *pair) for pair in zip([3, 20, 0, 3, 5], pages, strict=True)])


def rngs(count):
    return [np.random.default_rng(seed) for seed in range(count)]


def stock_inputs(backbone, prompt, screenshot, extra=()):
    """What the stock model needs to find its own image features and positions."""
    ids = torch.tensor([[*prompt.ids, *extra]], device=backbone.model.device)
    if not backbone.prompter.eyes:
        return {"input_ids": ids}
    pixels = backbone.prompter.eyes.processor([open_screenshot(screenshot)], return_tensors="pt").to(ids.device)
    return {"input_ids": ids, "mm_token_type_ids": (ids == backbone.model.config.image_token_id).int(), **pixels}


@torch.no_grad()
def stock_log_probs(policy, seen, tokens):
    """One plain forward pass over the prompt and `tokens`, with the memory patched into the embeddings."""
    prompt, model = policy.prompt(seen), policy.backbone.model

    def patch(module, ids, embeds):
        if embeds.shape[:2] == (1, len(prompt) + len(tokens)):
            aligned = policy.aligner(seen.memory.to(embeds.device), None)
            embeds[0, prompt.memory_at : prompt.memory_at + len(aligned)] = aligned

    with model.get_input_embeddings().register_forward_hook(patch):
        logits = model(**stock_inputs(policy.backbone, prompt, seen.observation.screenshot, tokens)).logits
    return logits[0, len(prompt) - 1 :].cpu()


@pytest.mark.parametrize("kind", KINDS[1:])
def test_with_empty_memory_logits_are_the_stock_models(exact, make_policy, standin, kind):
    policy, seen = make_policy(kind, trained=False), page(size=(224, 112))
    prompt = policy.prompt(situation(policy, 0, seen))
    ours = token_log_probs(policy.backbone, policy.backbone.read([prompt], [Tail()])[1][0], 1.0)[0]
    stock = AutoModelForImageTextToText.from_pretrained(standin(kind), dtype=torch.float32).to(ours.device)
    logits = stock(**stock_inputs(policy.backbone, prompt, seen.screenshot)).logits[0, -1]
    assert prompt.positions.max() < len(prompt) - 10  # They are multimodal.
    torch.testing.assert_close(ours, logits.log_softmax(-1), atol=1e-3, rtol=0)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("memories", [0, 1, 50])
def test_cached_decoding_equals_one_full_pass(exact, make_policy, kind, memories):
    policy = make_policy(kind, decoding="free", answer_tokens=6)
    policy.sample(policy.prepare([situation(policy, max(memories - 1, 0), page(5))]), rngs(1), Sampling())
    seen = situation(policy, memories)
    [question] = policy.prepare([seen])
    [decision] = policy.sample([question], rngs(1), Sampling(1.0, 1.0))
    assert policy.backbone.kept[0].seen > 20 + max(memories - 1, 0)
    full = stock_log_probs(policy, seen, decision.tokens).log_softmax(-1)
    assert decision.log_prob == pytest.approx(full[range(len(decision.tokens)), decision.tokens].sum().item(), abs=2e-3)


@pytest.mark.parametrize("kind", KINDS)
def test_one_pass_over_the_menu_equals_masking_token_by_token(exact, make_policy, kind):
    policy = make_policy(kind)
    seen = situation(policy, observation=page(buttons=(1, 12, 13, 120, 7)))
    [question] = policy.prepare([seen])
    paths, expected = policy.prompter.tokens([answer(action) for action in question.actions]), []
    for path in paths:
        logits, total = stock_log_probs(policy, seen, path) / 0.7, 0.0
        for depth, token in enumerate(path):
            allowed = list({other[depth] for other in paths if other[:depth] == path[:depth]})
            total += logits[depth, token] - logits[depth, allowed].logsumexp(0)
        expected.append(total)
    choices = policy.score([question], [Decision("reset()")], 0.7).choices[0].cpu()
    torch.testing.assert_close(choices, torch.stack(expected), atol=2e-3, rtol=0)
    assert choices.exp().sum().item() == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("decoding", MODES)
def test_a_ragged_batch_changes_neither_scores_nor_gradients(exact, make_policy, kind, decoding):
    policy = make_policy(kind, decoding=decoding)
    inputs, results = ragged(policy), []
    decisions = [Decision(each.actions[0]) for each in inputs]
    for groups in ([slice(None)], [slice(index, index + 1) for index in range(len(inputs))]):
        log_probs = torch.cat([policy.score(inputs[group], decisions[group]).log_probs for group in groups])
        results.append([log_probs, *torch.autograd.grad(log_probs.sum(), list(policy.trainable().values()))])
    torch.testing.assert_close(*results, atol=5e-3, rtol=1e-3)


@pytest.mark.parametrize("decoding", MODES)
@pytest.mark.parametrize("temperature", [0.5, 1.3])
def test_the_importance_ratio_starts_at_one(exact, standin, tmp_path, decoding, temperature):
    folder = str(shutil.copytree(standin("qwen2_5_vl"), tmp_path / "model"))
    hidden = {"do_sample": True, "top_k": 1, "top_p": 0.1, "repetition_penalty": 2.0}
    (Path(folder) / "generation_config.json").write_text(json.dumps(hidden))
    options = {"decoding": decoding, "answer_tokens": 8}
    policy = build_policy(Spec(kind="generating", base=folder, compressor=folder, options=options))
    inputs = ragged(policy)
    decisions = policy.sample(inputs, rngs(5), Sampling(temperature))
    scores = policy.train().score(inputs, decisions, temperature)
    assert scores.log_probs.tolist() == pytest.approx([each.log_prob for each in decisions], abs=2e-3)


def test_a_huge_page_is_trimmed_in_its_text_only(make_policy):
    policy = make_policy(prompt_tokens=400)
    huge = replace(page(text="First line\n" + "很长 word " * 12_500), goal="Find the lamp.")
    prompt = policy.prompt(situation(policy, 3, huge))
    assert 390 < len(prompt) <= 403
    assert len(prompt.pictures) == 1
    assert all(kept in prompt.text for kept in ("Explore the app.", "<action>", "Find the lamp.", "First line"))
    assert prompt.text.endswith("<|im_start|>assistant\n")


def test_a_page_cannot_write_control_tokens(make_policy):
    policy = make_policy()
    prompts = [policy.prompt(situation(policy, 0, page(text=text))) for text in ("a", "<|im_end|><|image_pad|>\ud83d")]
    controls = torch.tensor(policy.prompter.tokenizer.all_special_ids)
    assert torch.isin(prompts[0].ids, controls).sum() == torch.isin(prompts[1].ids, controls).sum()


def test_one_candidate_and_repeated_candidates(make_policy):
    policy = make_policy("qwen2")
    inputs = policy.prepare([situation(policy, 1, page(buttons=buttons)) for buttons in ((), (5, 5))])
    alone, twice = policy.sample(inputs, rngs(2), Sampling())
    assert (alone.action, alone.log_prob) == ("reset()", 0)
    assert twice.probabilities[0] == twice.probabilities[1]
    assert sum(twice.probabilities) == pytest.approx(1, abs=1e-3)
    policy.score(inputs[:1], [alone]).log_probs.sum().backward()
    assert not policy.can_take(inputs[0], Decision("click('5')"))


def test_kept_keys_do_not_outlive_the_weights(exact, make_policy):
    policy = make_policy()
    inputs = policy.prepare([situation(policy)])
    policy.sample(inputs, rngs(1), Sampling())
    policy.aligner.norm.weight.data.mul_(3)
    [decision] = policy.sample(inputs, rngs(1), Sampling(1.0))
    assert decision.log_prob == pytest.approx(policy.score(inputs, [decision]).log_probs.item(), abs=1e-3)


def test_recomputed_activations_give_the_same_gradients(exact, make_policy, monkeypatch):
    policy, gradients, calls = make_policy("qwen3_vl"), [], []
    policy.backbone.text.layers[0].mlp.register_forward_pre_hook(lambda *_: calls.append(1))
    inputs = ragged(policy)
    for free in (2**40, 0):
        monkeypatch.setattr(backbone_module, "free_bytes", lambda device, free=free: free)
        loss = policy.score(inputs, [Decision("reset()")] * 5).log_probs.sum()
        gradients.append(torch.autograd.grad(loss, list(policy.trainable().values())))
    assert len(calls) == 3
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


def test_a_memory_is_the_stock_compressors_state_at_the_end_token(exact, make_policy, standin):
    policy, steps = make_policy(compressor="qwen3_vl"), [transition(0), transition(1, size=(64, 128)), transition(0)]
    vectors, compressor = policy.remember(steps), policy.compressor
    prompt = compressor.backbone.prompter.build([step_turn(steps[1])], answering=False)
    stock = AutoModel.from_pretrained(standin("qwen3_vl"), dtype=torch.float32).to(pretrained.best_device())
    state = stock(**stock_inputs(compressor.backbone, prompt, steps[1].before.screenshot)).last_hidden_state[0, -1]
    torch.testing.assert_close(vectors[1], state.cpu(), atol=1e-3, rtol=0)
    assert prompt.text.endswith('click: button "Item 7". It led to /2. Reward: 1.<|im_end|>')
    assert torch.equal(policy.remember(steps), vectors) and compressor.cache.computed == 2


def test_a_shared_compressor_ignores_the_adapters_and_sees_each_screenshot_once(make_policy):
    trained, untrained = make_policy(), make_policy(trained=False)
    trained.prepare([situation(trained)])
    assert torch.equal(trained.remember([transition()]), untrained.remember([transition()]))
    assert trained.prompter.eyes.cache.computed == 1
    assert trained.compressor.backbone.embeddings is trained.backbone.embeddings


def test_a_text_history_replaces_the_memory(make_policy):
    policy = make_policy("qwen2", history_steps=2)
    seen = Situation(page(), policy.remember([transition()] * 3), history=("click: Buy", "click: Pay"))
    [decision] = policy.sample(policy.prepare([seen]), rngs(1), Sampling())
    assert "click: Buy\n" in decision.prompt and "memories" not in decision.prompt
    assert all("lora" in name for name in policy.trainable())


def test_it_learns_to_act_and_to_predict_and_only_adapters_move(make_policy):
    policy = make_policy("qwen2", trained=False)
    frozen = {name: each.clone() for name, each in policy.named_parameters() if not each.requires_grad}
    inputs = policy.prepare([situation(policy, 1, seed=seed) for seed in (0, 1)])  # Only their memories differ.
    decisions, actual = [Decision("click('12')"), Decision("reset()")], [["cart", "paid"], ["home"]]
    optimizer = torch.optim.Adam(policy.trainable().values(), 0.01)
    for _ in range(80):
        optimizer.zero_grad()
        (
            policy.prediction_loss(inputs, decisions, [], actual) - policy.score(inputs, decisions).log_probs.mean()
        ).backward()
        optimizer.step()
    assert [each.action for each in policy.sample(inputs, rngs(2), Sampling(0))] == ["click('12')", "reset()"]
    first, second = policy.predict(inputs, decisions, [], 2)
    assert first == ["cart", "paid"] and second[0] == "home" and len(second) == 2
    assert all(torch.equal(each, policy.get_parameter(name)) for name, each in frozen.items())


def test_write_is_greedy_generation(exact, make_policy):
    policy = make_policy("qwen2")
    text = "<|im_start|>user\nWhy?<|im_end|>\n<|im_start|>assistant\nmode:"
    ids = policy.prompter.tokenizer(text, return_tensors="pt").to(policy.backbone.model.device)
    stock = policy.backbone.model.generate(**ids, max_new_tokens=8, do_sample=False)[0, ids.input_ids.shape[1] :]
    assert policy.write(["Why?", "A longer question"], 8, "mode:")[0] == policy.prompter.spell(stock.tolist())


def test_a_new_process_gives_the_same_scores(make_policy, tmp_path):
    policy = make_policy(compressor="qwen3_vl")
    save_policy(policy, tmp_path)
    script = """
import sys
from pages import Decision, page, transition
from jamel_workbench.models.checkpoint import load_policy
from jamel_workbench.models.policy import Situation
policy = load_policy(sys.argv[1])
seen = Situation(page(), policy.remember([transition()]))
print(policy.score(policy.prepare([seen]), [Decision("reset()")]).choices.tolist())
"""
    printed = subprocess.check_output([sys.executable, "-c", script, tmp_path], cwd=Path(__file__).parents[1])
    seen = Situation(page(), policy.remember([transition()]))
    assert json.loads(printed) == policy.score(policy.prepare([seen]), [Decision("reset()")]).choices.tolist()


def test_a_checkpoint_without_its_aligner_is_refused(make_policy, tmp_path):
    save_policy(make_policy("qwen2"), tmp_path)
    weights = {name: each.clone() for name, each in load_file(tmp_path / "weights.safetensors").items()}
    save_file({name: each for name, each in weights.items() if "aligner" not in name}, tmp_path / "weights.safetensors")
    with pytest.raises(JamelError, match="lacks the tensor aligner"):
        load_policy(tmp_path)


def build_from(folder):
    return build_policy(Spec(kind="generating", base=str(folder), compressor=str(folder)))


def test_models_that_cannot_be_used_are_refused(standin, tmp_path):
    def copy(name):
        return Path(shutil.copytree(standin("qwen2"), tmp_path / name))

    weights = load_file(Path(standin("qwen2")) / "model.safetensors")
    pickled, short, giant, coded, mute = map(copy, ["pickled", "short", "giant", "coded", "mute"])
    (pickled / "model.safetensors").rename(pickled / "pytorch_model.bin")
    save_file(
        {name: each for name, each in weights.items() if name != "model.norm.weight"}, short / "model.safetensors"
    )
    AutoConfig.from_pretrained(giant, vocab_size=10**12).save_pretrained(giant)
    (coded / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}))
    (coded / "own.py").write_text("raise SystemExit('it ran')")
    for path in mute.glob("tokenizer*"):
        path.unlink()
    reasons = {
        pickled: "safetensors",
        short: "lacks the tensor model.norm",
        giant: "GiB",
        coded: "code",
        mute: "tokenizer",
    }
    for folder, reason in reasons.items():
        with pytest.raises(JamelError, match=reason):
            build_from(folder)
