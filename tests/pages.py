"""Small observations and screenshots for the tests of models that read."""

import io

import numpy as np
from PIL import Image

from jamel_workbench.envs.contract import Env, World
from jamel_workbench.records.observation import Candidate, Observation, Slot
from jamel_workbench.records.step import Decision, Outcome, Task, Transition


def screenshot(seed=0, size=(112, 84), kind="JPEG"):
    pixels = np.random.default_rng(seed).integers(0, 256, (6, 8, 3), np.uint8)
    buffer = io.BytesIO()
    Image.fromarray(pixels).resize(size).save(buffer, kind)
    return buffer.getvalue()


def page(seed=0, size=(112, 84), buttons=(7, 12, 13), text=None):
    slots = [Slot(f"b{bid}", "button", f"Item {bid}", (Candidate(f"click('{bid}')", "click"),)) for bid in buttons]
    slots.append(Slot("reset", "page", "reset", (Candidate("reset()", "reset"),)))
    text = text or "\n".join([f"Page {seed}", *(f'[{bid}] button "Item {bid}"' for bid in buttons)])
    return Observation(text, tuple(slots), f"s{seed}", f"/{seed}", screenshot=size and screenshot(seed, size))


def transition(seed=0, action="click('7')", reward=1.0, **looks):
    return Transition(page(seed, **looks), Decision(action), Outcome(reward), page(seed + 1, **looks))


class Gallery(Env):
    """Every click pays, and leads to the next page."""

    def start(self):
        self.at = int(self.np_random.integers(100))
        return page(self.at), Outcome()

    def act(self, action):
        self.at += 1
        valid = self.observation.index(action) is not None
        return page(self.at), Outcome(float(valid and "click" in action), "" if valid else "no such element", valid)


class Galleries(World):
    name = "pages:Galleries"
    steps = 4
    instructions = "Explore the gallery."

    def tasks(self, split):
        return [Task(f"{split}-{index}", f"{split}-{index}", self.name) for index in range(3)]

    def open(self, task):
        return Gallery()
