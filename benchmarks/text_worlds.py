"""The figures in docs/text-worlds.md. Each command reads the data folder (JAMEL_DATA).

python benchmarks/text_worlds.py experts
python benchmarks/text_worlds.py speed
python benchmarks/text_worlds.py train alfworld runs/alfworld    (run it again to resume)
"""

import json
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from shutil import rmtree
from typing import Any

import numpy as np
import typer

from jamel_workbench.agents.catalog import load_agent
from jamel_workbench.agents.contract import Agent
from jamel_workbench.envs.alfworld.game import textworld_engine
from jamel_workbench.envs.alfworld.world import GAME_FILE, Alfworld
from jamel_workbench.envs.catalog import open_world
from jamel_workbench.envs.contract import World
from jamel_workbench.envs.search.world import SearchQA
from jamel_workbench.records.step import Task
from jamel_workbench.rollout.collect import collect, spread_plans
from jamel_workbench.rollout.loop import Ended, rollout
from jamel_workbench.store.layout import write_whole
from jamel_workbench.store.writer import require_unused

app = typer.Typer(pretty_exceptions_enable=False)


@dataclass(frozen=True)
class Recipe:
    """Episodes and updates, sized for a few minutes on one core."""

    expert: int  # episodes
    sft: int  # updates
    rl: int  # updates, of four groups each
    scored: int  # episodes
    per_family: int | None = None  # the most training tasks of one family
    untried: int = 0  # short episodes of the `untried` agent, which the expert labels
    own: int = 0  # labelled episodes of the agent after SFT, followed by as many updates again


RECIPES = {
    "alfworld": Recipe(expert=200, sft=120, own=100, rl=8, scored=140),
    "webshop": Recipe(expert=500, untried=250, sft=250, rl=12, scored=300, per_family=3),
    "search": Recipe(expert=800, sft=200, rl=16, scored=400),
}


def success(world: World, agent: str | Path | Agent[Any], split: str, episodes: int, memory: str = "latent") -> str:
    """Every agent meets the same tasks with the same seeds."""
    tasks = world.tasks(split)
    plans = spread_plans(tasks, min(episodes, len(tasks)), seed=0)
    ends = [event for event in rollout(world, load_agent(agent, world, memory), plans) if isinstance(event, Ended)]
    if crashes := [end.error for end in ends if end.error]:
        raise crashes[0]
    wins = sum(bool(end.success) for end in ends)
    return f"{wins / len(ends):.1%} ({wins} of {len(ends)})"


@app.command()
def experts() -> None:
    """Each expert on every evaluation task, and how much of the search expert's success is earned by searching."""
    for name, splits in {"alfworld": ("valid_seen", "valid_unseen"), "webshop": ("test",), "search": ()}.items():
        with open_world(name) as world:
            for split in splits:
                print(name, split, success(world, "expert", split, len(world.tasks(split))))
    search = SearchQA()
    for split in ("test", *search.splits[3:]):
        counts: Counter[str] = Counter()
        for task in search.tasks(split):
            env, read = search.open(task), ""
            env.reset()
            for _ in range(search.steps):
                worth = env.advice()
                action = env.observation.choices[worth.index(1)][1].action if worth else env.demonstration()
                observation, reward, ended, *_ = env.step(action)
                if ended:
                    counts.update(
                        right=int(reward), retrieved=search.question(task).answered_in(read), offered=bool(worth)
                    )
                    break
                read += observation.text
        print("search", split, {name: f"{count / len(search.tasks(split)):.1%}" for name, count in counts.items()})


def timed(call: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """The result, and the processor's milliseconds."""
    started = time.process_time()
    return call(*arguments), 1000 * (time.process_time() - started)


@app.command()
def speed(games: int = 8) -> None:
    """Step times under random actions, and ALFWorld beside TextWorld's engine on the same games and commands."""
    for name in ("webshop", "search"):
        world, times = open_world(name), []
        for plan in spread_plans(world.tasks("validation"), 190, seed=0):
            env = world.open(plan.task)
            env.reset()
            env.action_space.seed(plan.seed)
            for _ in range(world.steps):
                result, took = timed(env.step, env.action_space.sample())
                times.append(took)
                if result[2]:
                    break
        print(f"{name}: {np.mean(times):.2f} ms a step, 99th percentile {np.percentile(times, 99):.2f} ms")

    household, rows = Alfworld(), []
    for plan in spread_plans(household.tasks("validation"), games + 1, seed=0):
        ours, our_load = timed(household.open, plan.task)
        theirs, their_load = timed(textworld_engine, household.folder / "json_2.1.1" / plan.task.name / GAME_FILE)
        resets, steps = (timed(ours.reset)[1], timed(theirs.reset)[1]), []
        ours.action_space.seed(plan.seed)
        for _ in range(20):
            command = ours.action_space.sample()
            (seen, our_step), (told, their_step) = timed(ours.step, command), timed(theirs.step, command)
            assert seen[0].text == f"{told[0].feedback.strip()}\nCommands: {'; '.join(told[0].admissible_commands)}"
            steps.append((our_step, their_step))
        rows.append([(our_load, their_load), resets, np.mean(steps, axis=0)])
    for what, (mine, peer) in zip(("load", "reset", "step"), np.mean(rows[1:], axis=0), strict=True):  # first: imports
        print(f"alfworld {what}: {mine:.1f} ms against TextWorld's {peer:.1f} ms, {peer / mine:.0f} times as fast")


def balanced(tasks: Sequence[Task], most: int) -> list[str]:
    """At most `most` tasks of each family, since one product can have hundreds of goals."""
    families = defaultdict(list)
    for index in np.random.default_rng(0).permutation(len(tasks)):
        families[tasks[index].family].append(tasks[index].name)
    return [name for names in families.values() for name in names[:most]]


def stages(world: World, out: Path, preset: str, split: str) -> Iterator[tuple[str, Callable[[], Any]]]:
    """Each stage's name, which is also its folder, and its work. Nothing is trained on or chosen by `split`."""
    from jamel_workbench.agents.latent import LatentAgent
    from jamel_workbench.models.checkpoint import build_policy
    from jamel_workbench.training.rl.train import train_rl
    from jamel_workbench.training.sft import train_sft

    recipe, data, taught = RECIPES[world.name], [out / "expert"], out / "sft"
    names = balanced(world.tasks("train"), recipe.per_family) if recipe.per_family else []
    yield "expert", partial(collect, names, env=world, episodes=recipe.expert, out=out / "expert")
    if recipe.untried:
        data.append(out / "untried")
        yield "untried", partial(collect, names, "untried", env=world, episodes=recipe.untried, steps=5, out=data[-1])
    yield "sft", partial(train_sft, data, preset=preset, updates=recipe.sft, out=taught)
    if recipe.own:
        yield "own", partial(collect, names, taught, env=world, episodes=recipe.own, seed=1, out=out / "own")
        yield "sft2", partial(train_sft, [*data, out / "own"], start=taught, updates=recipe.sft, out=out / "sft2")
        taught = out / "sft2"
    options = {"updates": recipe.rl, "groups": 4, "validate_every": 0}
    yield "rl", partial(train_rl, names, env=world, start=taught, out=out / "rl", **options)
    score = partial(success, world, split=split, episodes=recipe.scored)
    yield f"{split} after SFT", partial(score, taught)
    yield f"{split} after RL", partial(score, out / "rl")
    yield f"{split} before SFT", lambda: score(LatentAgent(build_policy(preset)))
    yield f"{split} random", partial(score, "random")
    yield f"{split} after RL, no memory", partial(score, out / "rl", memory="none")


@app.command()
def train(env: str, out: Path, preset: str = "cpu", split: str = "test", limit: int = 99) -> None:
    """Collects, trains by SFT and then Role-Agent RL, and scores. It does at most `limit` more stages."""
    path = out / "results.json"
    if not path.exists():
        require_unused(out)
        out.mkdir(parents=True, exist_ok=True)
        path.write_text("{}")
    results = json.loads(path.read_text())
    with open_world(env) as world:
        for name, work in [stage for stage in stages(world, out, preset, split) if stage[0] not in results][:limit]:
            if (out / name).exists():
                rmtree(out / name)  # this stage was cut short
            figure, took = timed(work)
            results[name] = {"core_seconds": round(took / 1000)} | (
                {"success": figure} if isinstance(figure, str) else {}
            )
            write_whole(path, json.dumps(results, indent=2).encode())
            print(name, results[name], flush=True)


if __name__ == "__main__":
    app()
