"""Small invented data sets in the three benchmarks' official formats, and helpers that play them."""

import json
import os
from contextlib import contextmanager
from http.server import HTTPServer
from importlib.util import find_spec
from pathlib import Path
from threading import Thread

import pytest

from jamel_workbench.agents.scripted import ExpertAgent
from jamel_workbench.envs.text.fetch import TEST_FILES
from jamel_workbench.records.step import Decision, Transition
from jamel_workbench.rollout.loop import Ended, Plan, rollout

REAL_DATA = os.environ.get("JAMEL_TEST_DATA")
needs_real_data = pytest.mark.skipif(not REAL_DATA, reason="JAMEL_TEST_DATA is not set; see .ci/sample-data")
needs_alfworld = pytest.mark.skipif(not find_spec("alfworld"), reason="the alfworld extra is not installed")


def write(path: Path, content) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(map(json.dumps, content)) if path.suffix == ".jsonl" else json.dumps(content, indent=1))


@contextmanager
def serving(handler):
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def play(world, task, actions):
    env = world.open(task)
    env.reset(seed=0)
    transitions = []
    for action in actions:
        before = env.observation
        after, *_, info = env.step(action)
        transitions.append(Transition(before, Decision(action), info["outcome"], after))
    return transitions


def expert_success(world, tasks):
    ends = [event for event in rollout(world, ExpertAgent(), map(Plan, tasks)) if isinstance(event, Ended)]
    assert [end.error for end in ends] == [None] * len(tasks)
    return sum(bool(end.success) for end in ends) / len(tasks)


RECEPTACLES = ["CounterTop", "CounterTop", "Cabinet", "Cabinet", "Fridge", "Microwave", "SinkBasin"]
THINGS = {"Apple": [2, 4], "Knife": [0], "ButterKnife": [0], "DeskLamp": [1]}  # the receptacles that they are in
_PLACED = "(objectType ?o AppleType) (inReceptacle ?o ?r) (receptacleType ?r CounterTopType)"
GOALS = {
    "put some apple on countertop.": _PLACED,
    "put a clean apple in countertop.": f"{_PLACED} (isClean ?o)",
    "heat some apple and put it in countertop.": f"{_PLACED} (isHot ?o)",
    "cool some apple and put it in countertop.": f"{_PLACED} (isCool ?o)",
    "put two apple in countertop.": f"{_PLACED} (not (= ?o ?p)) (objectType ?p AppleType) (inReceptacle ?p ?r)",
    "look at knife under the desklamp.": "(objectType ?o KnifeType) (holds agent1 ?o) (isToggled ?p) "
    "(inReceptacle ?p ?r) (receptacleAtLocation ?r loc_bar_1) (atLocation agent1 loc_bar_1)",
}


def _kitchen(goal: str) -> str:
    receptacles = [f"{kind}_bar_{number}" for number, kind in enumerate(RECEPTACLES)]
    receptacles[-1] = "Sink_bar_6_bar_SinkBasin"
    objects = ["agent1 - agent", "loc_bar_9 - location"]
    objects += [f"{kind}Type - rtype" for kind in {*RECEPTACLES, "Sink"}] + [f"{kind}Type - otype" for kind in THINGS]
    facts = ["atLocation agent1 loc_bar_9"]
    for number, (name, kind) in enumerate(zip(receptacles, RECEPTACLES, strict=True)):
        objects += [f"{name} - receptacle", f"loc_bar_{number} - location"]
        facts += [f"receptacleType {name} {kind}Type", f"receptacleAtLocation {name} loc_bar_{number}"]
        facts += [f"openable {name}"] * (kind in ("Cabinet", "Fridge", "Microwave"))
        facts += [f"canContain {kind}Type {thing}Type" for thing in THINGS if kind != "Fridge" or thing == "Apple"]
    for kind, places in THINGS.items():
        for place in places:
            name = f"{kind}_bar_{place}"
            objects.append(f"{name} - object")
            uses = {"Apple": "pickupable cleanable heatable coolable sliceable", "DeskLamp": "toggleable"}
            facts += [f"{use} {name}" for use in uses.get(kind, "pickupable").split()]
            facts += [f"objectType {name} {kind}Type", f"inReceptacle {name} {receptacles[place]}"]
            facts.append(f"objectAtLocation {name} loc_bar_{place}")
    init = " ".join(f"({fact})" for fact in dict.fromkeys(facts))
    aim = f"(exists (?o - object ?p - object ?r - receptacle) (and {goal}))"
    return f"(define (problem kitchen) (:domain alfred) (:objects {' '.join(objects)}) (:init {init}) (:goal {aim}))"


def make_alfworld(data: Path) -> Path:
    for room, split in enumerate(("train", "valid_seen", "valid_unseen")):
        for number, (task, goal) in enumerate(GOALS.items()):
            game = {"grammar": f'"rhs": "Your task is to: {task}"', "pddl_problem": _kitchen(goal), "solvable": True}
            write(data / f"alfworld/json_2.1.1/{split}/task{number}-{room}/trial/game.tw-pddl", game)
    return data


MATERIALS, WARES = ["oak", "steel", "glass", "wool", "clay", "cork"], ["lamp", "stool", "vase", "tray", "clock"]


def make_webshop(data: Path) -> Path:
    """Thirty products: A0 is an oak lamp for $10.50, A1 an oak stool for $20.50, and so on."""
    products, notes = [], {}
    options = {
        "Color": [{"value": "Red"}, {"value": "Blue/Green"}],
        "Size": [{"value": "S"}, {"value": "L"}],
        "X": None,
    }
    for number, (material, ware) in enumerate((material, ware) for material in MATERIALS for ware in WARES):
        products.append(
            {
                "asin": f"A{number}",
                "name": f"{material.title()} {ware}",
                "full_description": "Made for the home.",
                "small_description": [f"Solid {material}"] if number else "Solid oak",
                "pricing": f"${10.5 + 10 * number}",
                "customization_options": options if number % 2 == 0 else "",
                "query": ware,
                "product_category": f"Home › {ware}",
            }
        )
        wish = {"instruction": f"Find me {material} {ware}s for the home", "instruction_attributes": [material]}
        notes[f"A{number}"] = {"attributes": [material]} | wish
    human = {
        "instruction": "i'd like a red oak lamp.",
        "instruction_attributes": ["oak"],
        "instruction_options": ["red"],
    }
    write(data / "webshop/items_shuffle_1000.json", products)
    write(data / "webshop/items_ins_v2_1000.json", notes)
    write(data / "webshop/items_human_ins.json", {"A0": [human]})
    return data


def make_search(data: Path) -> Path:
    """Forty bridges. Each test set asks about one, and NQ's training file repeats the first test question."""
    endings = ("by", "ton", "ham", "ley", "wick", "den", "mere", "holt")
    towns = [first + last for first in ("Ash", "Elm", "Fen", "Oak", "Wex") for last in endings]
    passages, questions = [], []
    for number, town in enumerate(towns):
        builder = f"Ada {towns[-1 - number][::-1].title()}"
        text = f"The {town} Bridge was built by {builder} in {1800 + number}. It is painted slate grey."
        passages.append({"id": str(number), "contents": f'"{town} Bridge"\n{text}'})
        questions.append({"id": str(number), "question": f"Who built the {town} Bridge?", "golden_answers": [builder]})
    write(data / "search/wiki18_100w.jsonl", passages)
    for file, question in zip(TEST_FILES.values(), questions, strict=False):
        write(data / "search" / file, [question])
    write(data / "search/nq/train.jsonl", questions[:1] + questions[7:30])
    write(data / "search/hotpotqa/train.jsonl", questions[30:])
    return data
