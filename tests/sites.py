"""Small sites written by a test, and a way to play them by their controls' names."""

from jamel_workbench.agents.contract import Agent
from jamel_workbench.records.step import Decision
from jamel_workbench.rollout.explore import explore


def write_site(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        head = '<!doctype html><meta charset="utf-8">' * name.endswith(".html")
        (folder / name).write_bytes((head + text).encode())
    return folder


class Tour(Agent):
    """Takes the main action of each named control in turn. A name with brackets is an action."""

    name = "tour"

    def __init__(self, names):
        self.names = names

    def begin(self, rng, world, env):
        return iter(self.names)

    def act(self, minds, observations):
        return [Decision(self._action(next(mind), seen)) for mind, seen in zip(minds, observations, strict=True)]

    def _action(self, name, observation):
        if name.endswith(")"):
            return name
        slot = next(slot for slot in observation.slots if slot.name == name)
        return next(candidate.action for candidate in slot.candidates if candidate.main)


def tour(world, target, names, out):
    """Plays `names` into the run folder `out`."""
    explore(target, Tour(names), steps=len(names), out=out, env=world)
    return out
