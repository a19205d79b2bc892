import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from switchboard import Switchboard

from jamel_workbench.models.checkpoint import build_policy, load_policy, save_policy
from jamel_workbench.models.policy import Sampling, Situation
from jamel_workbench.models.slots.compressor import TextEncoder
from jamel_workbench.models.slots.recall import LATEST
from jamel_workbench.records.errors import JamelError
from jamel_workbench.records.observation import Observation
from jamel_workbench.records.step import Decision, Outcome, Transition


@pytest.fixture(scope="module")
def policy():
    policy = build_policy("cpu")
    generator = torch.Generator().manual_seed(0)
    for parameter in policy.trainable().values():
        parameter.data += 0.02 * torch.randn(parameter.shape, generator=generator)
    return policy


def situation(policy, slots, memories):
    board = Switchboard("board").start()[0]
    page = Observation(board.text, board.slots[:slots], board.state)
    steps = [Transition(page, Decision(f"click('{i % slots}')"), Outcome(reward=i % 2), page) for i in range(memories)]
    return Situation(page, policy.remember(steps) if steps else torch.zeros(0, policy.memory_width))


@pytest.fixture(scope="module")
def inputs(policy):
    return policy.prepare([situation(policy, *shape) for shape in [(3, 0), (12, 1), (7, 50), (5, 300)]])


@pytest.mark.parametrize("temperature", [0.5, 1.3])
def test_sampled_alone_equals_scored_in_a_ragged_batch(policy, inputs, temperature):
    sampling = Sampling(temperature, top_p=0.5)
    decisions = [policy.sample([each], [np.random.default_rng(0)], sampling)[0] for each in inputs]
    scores = policy.score(inputs, decisions, temperature)
    assert scores.log_probs.tolist() == pytest.approx([decision.log_prob for decision in decisions], abs=1e-4)
    assert all(sum(decision.probabilities) == pytest.approx(1, abs=1e-2) for decision in decisions)


def test_what_is_read_of_a_long_memory_is_bounded(policy, inputs):
    assert len(inputs[3].memory) == 300
    assert policy.size(inputs[3]) == 1 + (LATEST + 5) + 5


def test_prediction_learns_that_a_repeat_leads_where_it_led_before():
    policy = build_policy("cpu")
    inputs = policy.prepare([situation(policy, 5, 3)] * 2)
    decisions, seen, actual = [Decision("click('1')"), Decision("click('4')")], [list("abcd")] * 2, [["c"], ["d"]]
    optimizer = torch.optim.Adam(policy.trainable().values(), 0.02)
    for _ in range(30):
        optimizer.zero_grad()
        policy.prediction_loss(inputs, decisions, seen, actual).backward()
        optimizer.step()
    assert policy.predict(inputs, decisions, seen, horizon=1) == actual


def test_a_checkpoint_gives_the_same_scores_and_a_missing_aligner_is_an_error(policy, inputs, tmp_path):
    save_policy(policy, tmp_path)
    decisions = [Decision("click('0')")] * len(inputs)
    assert torch.equal(load_policy(tmp_path).score(inputs, decisions).choices, policy.score(inputs, decisions).choices)
    weights = {name: tensor.clone() for name, tensor in load_file(tmp_path / "weights.safetensors").items()}
    del weights["network.aligner.weight"]
    save_file(weights, tmp_path / "weights.safetensors")
    with pytest.raises(JamelError, match=r"lacks the tensor network\.aligner\.weight"):
        load_policy(tmp_path)


def test_a_text_has_one_vector_whatever_shares_its_batch(policy):
    texts = [f"Edit order {number} " * (1 + number % 5) for number in range(40)]
    together, encoder = policy.compressor.encode(texts), TextEncoder(policy.spec.compressor)
    assert np.allclose(together, [encoder([text])[0] for text in texts], atol=1e-4)
