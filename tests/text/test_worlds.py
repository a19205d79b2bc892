"""What holds for all three benchmarks."""

import pytest
from gymnasium.utils.env_checker import check_env
from text_data import expert_success, make_alfworld, make_search, make_webshop, needs_alfworld, play

from jamel_workbench.envs.catalog import open_world
from jamel_workbench.envs.contract import SPLITS
from jamel_workbench.records.errors import JamelError
from jamel_workbench.rollout.collect import collect
from jamel_workbench.training.sft import train_sft

MAKERS = {"alfworld": make_alfworld, "webshop": make_webshop, "search": make_search}


@pytest.fixture(params=[pytest.param("alfworld", marks=needs_alfworld), "webshop", "search"])
def name(request):
    return request.param


@pytest.fixture
def world(name, tmp_path):
    MAKERS[name](tmp_path / "data")
    return open_world(name)


def test_gymnasiums_checker(world):
    check_env(world.open(world.tasks("train")[0]), skip_render_check=True)


def test_splits_are_apart_and_the_expert_wins(world):
    tasks = [task for split in SPLITS for task in world.tasks(split)]
    assert all(world.tasks(split) for split in SPLITS)
    assert len({task.name for task in tasks}) == len(tasks)
    assert expert_success(world, tasks) == 1
    with pytest.raises(JamelError, match="Did you mean 'test'"):
        world.tasks("tset")


@pytest.mark.parametrize("seed", range(3))
def test_advice_leads_out_of_any_state(world, seed):
    for task in world.tasks("train")[:6]:
        env = world.open(task)
        env.reset(seed=seed)
        env.action_space.seed(seed)
        actions, ended = [], False
        while not ended and len(actions) < world.steps // 2:
            action = env.action_space.sample()
            actions.append("wait" if "buy now" in action or "<answer>" in action else action)
            ended = env.step(actions[-1])[2]
        while not ended and len(actions) < 2 * world.steps:
            worth = env.advice()
            actions.append(env.observation.choices[worth.index(1)][1].action if worth else env.demonstration())
            ended = env.step(actions[-1])[2]
        assert play(world, task, actions)[-1].outcome.success


def test_missing_data_names_its_command(name):
    with pytest.raises(JamelError, match=f"jamel data fetch {name}"):
        open_world(name)


def test_files_saved_on_windows_give_the_same_world(world, tmp_path):
    def first_pages(world):
        return [world.open(task).reset()[0] for task in world.tasks("train")]

    clean = first_pages(world)
    for path in (tmp_path / "data").rglob("*.*"):
        if path.is_file():
            path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n") + b"\r\n\r\n")
    assert first_pages(open_world(world.name, **world.options())) == clean


def test_collecting_and_training_need_no_special_case(world, tmp_path):
    assert collect(env=world.name, episodes=4, out=tmp_path / "demonstrations").rewarded_steps == 4
    train_sft(tmp_path / "demonstrations", out=tmp_path / "agent", updates=2)
    own = collect(env=world.name, agent=tmp_path / "agent", episodes=2, steps=3, out=tmp_path / "own")
    assert own.steps >= 2
    assert own.crashed == 0
