"""Run folders written without a browser or a model. Every text in them tries to be markup."""

from contextlib import contextmanager
from functools import cache
from io import BytesIO

import numpy as np
from PIL import Image, ImageDraw

from jamel_workbench.records.code import UNIT, Script
from jamel_workbench.records.failure import Diagnosis, Failure
from jamel_workbench.records.observation import Candidate, Observation, Slot
from jamel_workbench.records.run import End, RunInfo
from jamel_workbench.records.step import Decision, Finding, Outcome, Task, Transition
from jamel_workbench.store.writer import RunWriter

MARKUP = "\"'><img id=injected src=x onerror=\"window.injected=1\"><a href='#injected'>${window.injected=1}{{7*7}}</a>"
PLACES = ("/home", "/cart", f"/{MARKUP}")
SLOTS = tuple(
    Slot(
        f"b{i}",
        "button",
        f"Button {i} {MARKUP}",
        (Candidate(f"click('{i}')", "click"),),
        box=(40 + 150 * i, 60, 120, 40),
    )
    for i in range(4)
)
LINES = 60
SCRIPT = Script(
    "app",
    f"/app.js{MARKUP}",
    "\n".join(f"handler{line}(); // {MARKUP}" for line in range(LINES)),
    np.array([(kind, 0, 0, line, 0) for line in range(LINES) for kind in range(4)], UNIT),
)


@cache
def screenshot(number):
    image = Image.new("RGB", (640, 360), "white")
    ImageDraw.Draw(image).text((40, 160), f"Screen {number}", "black", font_size=48)
    image.save(jpeg := BytesIO(), "JPEG")
    return jpeg.getvalue()


def observation(number, web=True):
    text = f"Room {number} {MARKUP}"
    if not web:
        return Observation(text, SLOTS, state=text, goal="Put the mug in the sink.")
    return Observation(text, SLOTS, text, PLACES[number % 3], viewport=(640, 360), screenshot=screenshot(number))


class Player:
    """One rollout, written a step at a time. Odd steps pay while there is code left, and step 3 has a finding."""

    def __init__(self, writer, task="shop", seed=0, agent="jamel", web=True):
        self.writer, self.web, self.done = writer, web, 0
        self.rng = np.random.default_rng(seed)
        start = Outcome(scripts=(SCRIPT,), unpaid={"app": [0]}) if web else Outcome()
        self.rollout = writer.start(Task(task, task), seed, agent, observation(0, web), start)

    def play(self, steps=1, pays=2, **extra):
        for number in range(self.done + 1, self.done + steps + 1):
            rows = list(range(4 * number, 4 * number + 4)) if self.web and number % pays == 1 and number < LINES else []
            outcome = Outcome(
                reward=float(bool(rows)),
                gained=SCRIPT.count(rows),
                new={"app": rows} if rows else {},
                findings=(Finding("exception", f"TypeError {MARKUP}", stack=MARKUP),) if number == 3 else (),
            )
            decision = Decision(
                f"click('{number % 4}')",
                prompt=f"Prompt {number} {MARKUP}",
                input_tokens=100 + number,
                probabilities=(0.1, 0.2, 0.3, 0.4),
                recall={row: 1 / (number - row) for row in range(max(0, number - 4), number - 1)},
            )
            transition = Transition(observation(number - 1, self.web), decision, outcome, observation(number, self.web))
            memory = np.eye(32)[(number - 1) % 3] + 0.1 * self.rng.normal(size=32)
            self.writer.step(self.rollout, transition, 0.05, memory, **extra)
        self.done += steps
        return self

    def end(self, **how):
        self.writer.end(End(rollout=self.rollout, **{"reason": "steps"} | how))


@contextmanager
def exploring(folder, agent="jamel", seed=0, web=True):
    with RunWriter(folder, RunInfo(kind="explore", agent=agent, target=f"shop {MARKUP}")) as writer:
        player = Player(writer, seed=seed, agent=agent, web=web)
        yield player
        player.end()


def explored(folder, steps=12, **options):
    with exploring(folder, **options) as player:
        player.play(steps)
    return folder


def evaluated(folder):
    with RunWriter(folder, RunInfo(kind="eval", agent="jamel, random", target="3 tasks")) as writer:
        for agent, pays in (("jamel", 2), (f"random {MARKUP}", 4)):
            for seed, task in enumerate(("mail", "maps", MARKUP)):
                Player(writer, task, seed, agent).play(8 + 4 * seed, pays).end()
    return folder


def trained(folder, updates=4):
    with RunWriter(folder, RunInfo(kind="rl", agent="jamel", target="shop", budget=updates)) as writer:
        for update in range(1, updates + 1):
            modes = ["dead_end", "dead_end", f"loop {MARKUP}"]
            for mode in modes:
                player = Player(writer).play(
                    4, predictions=("Room 9 nothing",), update=update, lms=[0.5], advantage=1.0
                )
                player.end(failure=Failure(update, Diagnosis(mode, 2, f"The lesson of {mode}")))
            writer.metrics(
                update=update,
                reward=update / 2,
                loss=1 / update,
                lms=0.5,
                lms_baseline=0.4,
                failures={mode: modes.count(mode) for mode in modes},
                task_weights={"shop": 0.75, MARKUP: 0.25},
                state_group_sizes={"1": 3, "2": 1},
            )
    return folder
