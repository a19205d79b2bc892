"""How long one decision of an agent takes, its memory update included.

python benchmarks/decision_time.py [AGENT]
"""

import itertools
import statistics
import sys
import time

import numpy as np
import torch

from jamel_workbench.agents.catalog import checkpoint_folder
from jamel_workbench.agents.latent import LatentAgent, Memory
from jamel_workbench.models.checkpoint import load_policy
from jamel_workbench.records.observation import Candidate, Observation, Slot
from jamel_workbench.records.step import Decision, Outcome, Transition

ELEMENTS, REPEATS = 60, 30
numbers = itertools.count()


def element() -> Slot:
    """One that the compressor has never seen."""
    number = next(numbers)
    uses = tuple(Candidate(f"{verb}('{number}')", verb) for verb in ("click", "dblclick", "hover"))
    box = (number * 37 % 1200, number * 53 % 700, 80, 20)
    return Slot(str(number), "button", f"Edit order {number}", uses, "toolbar", f"family {number % 9}", box=box)


def next_page(page: Observation, unseen: int) -> Observation:
    slots = (*page.slots[unseen:], *(element() for _ in range(unseen)))
    return Observation("", slots, state=slots[-1].key, viewport=(1280, 720))


def median_milliseconds(agent: LatentAgent, memories: int, unseen: int) -> float:
    page, rng = next_page(Observation("", (), ""), ELEMENTS), np.random.default_rng(0)
    past = [Transition(page, Decision(page.choices[i % 180][1].action), Outcome(), page) for i in range(memories - 1)]
    vectors, seconds = agent.policy.remember(past), []
    for _ in range(REPEATS):
        mind = (Memory(agent.policy), rng)
        for vector, transition in zip(vectors, past, strict=True):
            mind[0].add(vector, transition)
        after = next_page(page, unseen)
        started = time.perf_counter()
        agent.observe([mind], [Transition(page, past[0].decision, Outcome(), after)])
        agent.act([mind], [after])
        seconds.append(time.perf_counter() - started)
    return 1000 * statistics.median(seconds)


if __name__ == "__main__":
    agent = LatentAgent(load_policy(checkpoint_folder(sys.argv[1] if sys.argv[1:] else "jamel")))
    print(f"{ELEMENTS} elements, {torch.get_num_threads()} threads\nmemories  elements never seen  ms")
    for memories, unseen in [(50, 0), (50, 10), (50, ELEMENTS), (5000, 10)]:
        print(f"{memories:8}  {unseen:19}  {median_milliseconds(agent, memories, unseen):.1f}")
