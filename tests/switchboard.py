"""A browser-free world in which each button pays once, so that only an agent with memory does well."""

from jamel_workbench.envs.contract import Env, World
from jamel_workbench.records.code import Counts
from jamel_workbench.records.observation import Candidate, Observation, Slot
from jamel_workbench.records.step import Outcome, Task

BUTTONS = 12


class Switchboard(Env):
    def __init__(self, name):
        super().__init__()
        self.name = name

    def start(self):
        self.pressed = set()
        slots = tuple(
            Slot(f"{self.name}/{i}", "button", f"Switch {i}", (Candidate(f"click('{i}')", "click"),), family="switch")
            for i in range(BUTTONS)
        )
        return Observation("Switches", slots, state="board"), Outcome()

    def act(self, action):
        if self.name == "faulty" and len(self.pressed) == 2:
            raise RuntimeError("the board caught fire")
        fresh = action not in self.pressed
        self.pressed.add(action)
        return self.observation, Outcome(reward=float(fresh), gained=Counts(functions=int(fresh)))

    def advice(self):
        return [float(candidate.action not in self.pressed) for _, candidate in self.observation.choices]


class Switchboards(World):
    name = "switchboard:Switchboards"
    steps = BUTTONS
    has_expert = True

    def tasks(self, split):
        return [Task(f"{split}-{i}", f"{split}-{i}", self.name) for i in range(6)]

    def task(self, target):
        return Task(target, target, self.name)

    def open(self, task):
        return Switchboard(task.name)
