import random
import sys

import pytest
from text_data import REAL_DATA, expert_success, make_alfworld, needs_alfworld, needs_real_data, play, write

from jamel_workbench.envs.alfworld import game
from jamel_workbench.envs.alfworld.world import Alfworld
from jamel_workbench.records.errors import JamelError

pytestmark = needs_alfworld


@pytest.fixture
def world(tmp_path):
    return Alfworld(make_alfworld(tmp_path))


def assert_plays_like_textworld(world, task, monkeypatch):
    """Wanders by random verbs for a while, and then lets the expert finish."""
    monkeypatch.setattr(sys, "argv", sys.argv)  # the planner overwrites it at each reset
    engine = game.textworld_engine(world.folder / "json_2.1.1" / task.name / "game.tw-pddl")
    state, env, rng = engine.reset(), world.open(task), random.Random(task.name)
    observation, _ = env.reset()
    assert observation.text.partition("\nCommands")[0] in state.feedback
    for step in range(60):
        commands = [candidate.action for _, candidate in observation.choices]
        assert commands == state.admissible_commands
        verb = rng.choice([*sorted({command.split()[0] for command in commands}), "dance"])
        command = rng.choice([each for each in commands if each.startswith(verb)] or [verb])
        if step >= 30 or rng.random() < 0.25:
            command = commands[env.advice().index(1)]
        (state, _, won), (observation, _, ended, *_) = engine.step(command), env.step(command)
        assert (observation.text.rpartition("\nCommands")[0], ended) == (state.feedback.strip(), won)
        if won:
            return
    pytest.fail("the expert did not finish")


@pytest.mark.parametrize("number", range(6))
def test_every_kind_of_task_plays_as_in_textworld(world, number, monkeypatch):
    assert_plays_like_textworld(world, world.tasks("train")[number], monkeypatch)


@needs_real_data
def test_a_real_game_plays_as_in_textworld(monkeypatch):
    world = Alfworld(REAL_DATA)
    assert_plays_like_textworld(world, world.tasks("valid_seen")[60], monkeypatch)


@needs_real_data
def test_the_expert_wins_real_games():
    world = Alfworld(REAL_DATA)
    assert [len(world.tasks(split)) for split in ("train", "valid_seen", "valid_unseen")] == [200, 140, 134]
    assert expert_success(world, world.tasks("test")[::3]) >= 0.9


def test_a_game_is_loaded_once(world, monkeypatch):
    task = world.tasks("train")[0]
    world.open(task)
    monkeypatch.setattr(game, "read_document", None)
    assert expert_success(world, [task] * 3) == 1


def test_traits_do_not_give_away_where_a_thing_is(world):
    traits = {slot.name: slot.traits for slot in world.open(world.tasks("train")[0]).reset()[0].slots}
    assert traits["go to cabinet 2"] == traits["go to cabinet 1"] == traits["go to microwave 1"]


TAKE_APPLE = ["go to cabinet 2", "open cabinet 2", "take apple 2 from cabinet 2"]


@pytest.mark.parametrize(
    ("number", "actions", "mode", "step"),
    [
        (5, ["go to countertop 2", "take butterknife 1 from countertop 2"], "entity_confusion", 2),
        (0, ["go to countertop 2", "take knife 1 from countertop 2"], "wrong_object_interaction", 2),
        (1, [*TAKE_APPLE, "go to countertop 1", "move apple 2 to countertop 1"], "missing_precondition", 5),
        (0, [*TAKE_APPLE, "go to sinkbasin 1", "move apple 2 to sinkbasin 1"], "wrong_receptacle", 5),
        (0, [*TAKE_APPLE, "go to fridge 1"], "wrong_target_location", 4),
        (0, ["go to fridge 1", *["look"] * 5], "premature_give_up", 2),
        (0, ["go to fridge 1", "go to sinkbasin 1"], "exhaustive_exploration_failure", 2),
    ],
)
def test_failure_modes(world, number, actions, mode, step):
    diagnosis = world.diagnose(play(world, world.tasks("train")[number], actions))
    assert (diagnosis.mode, diagnosis.step) == (mode, step)


def test_loops_are_left_to_the_shared_detectors(world):
    assert world.diagnose(play(world, world.tasks("train")[0], ["go to fridge 1", "go to cabinet 1"] * 4)) is None


def test_unsolvable_games_are_left_out_and_broken_ones_named(world):
    folder = world.folder / "json_2.1.1"
    fields = {"grammar": '"Your task is to: put a mug in desk."', "pddl_problem": "(define (:init"}
    write(folder / "train/odd-1/trial/game.tw-pddl", fields | {"solvable": False})
    assert len(world.tasks("train")) == 6
    write(folder / "valid_seen/odd-1/trial/game.tw-pddl", fields)
    with pytest.raises(JamelError, match=r"odd-1/trial/game.tw-pddl, line 1: pddl_problem"):
        world.open(world.tasks("validation")[0])


def test_a_missing_extra_names_its_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "alfworld", None)
    with pytest.raises(JamelError, match=r"pip install 'jamel_workbench\[alfworld\]'"):
        Alfworld(make_alfworld(tmp_path))
