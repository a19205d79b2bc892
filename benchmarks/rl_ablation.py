"""Role-Agent's ablation: SFT, GRPO, GiGPO, WIA, AIW and both, at equal budgets.

    python benchmarks/rl_ablation.py runs/ablation

Agents train on the maps of the training apps (`jamel map`), and are judged on the validation apps in the browser.
Run the same command again to go on after an interruption, or with more --updates to train further.
"""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

import typer

from jamel_workbench.agents.catalog import checkpoint_folder
from jamel_workbench.agents.latent import LatentAgent
from jamel_workbench.analysis.comparison import compare
from jamel_workbench.analysis.evaluation import evaluate, save_comparison
from jamel_workbench.envs.maps.world import MapWorld
from jamel_workbench.models.checkpoint import load_policy
from jamel_workbench.rollout.collect import collect
from jamel_workbench.store.layout import INFO, SUMMARY
from jamel_workbench.store.reader import Run
from jamel_workbench.training.rl.train import train_rl
from jamel_workbench.training.sft import train_sft

ARMS: dict[str, dict[str, Any]] = {
    **{method: {"method": method} for method in ("grpo", "gigpo", "wia", "aiw", "role-agent")},
    "role-agent-amount": {"reward": "amount"},
}
BASELINES = ("untried", "random")


class UnlabelledMaps(MapWorld):
    """The maps without their teacher, so that SFT sees scripted runs and nothing else."""

    has_expert = False


def finished(folder: Path) -> None:
    if (status := Run(folder).status) != "done":
        raise SystemExit(f"{folder} is {status}. Run the same command to go on.")


def once(folder: Path, job: Callable[..., object]) -> Path:
    """Runs a job that cannot resume, unless it has already finished."""
    if not ((folder / SUMMARY).exists() and Run(folder).status == "done"):
        if (folder / INFO).exists():
            shutil.rmtree(folder)
        job(out=folder)
        finished(folder)
    return folder


def judge(name: str, folder: Path, **options: Any) -> None:
    evaluate(agents=name if name in BASELINES else LatentAgent(load_policy(folder), name), **options)


def table_row(name: str, judged: dict[str, list[Path]]) -> str:
    comparison = compare(judged[name] + judged["sft"])
    figures, against = comparison.agents[name], "| |"
    if comparison.pairs:
        pair = comparison.pairs[0]
        interval = "{:.2f} to {:.2f}".format(*pair.intervals["functions_ratio"]) if pair.intervals else "no interval"
        seeds = (compare(folders).pairs[0].functions_ratio for folders in zip(judged[name], judged["sft"], strict=True))
        against = f"{pair.functions_ratio:.2f} ({interval}) | {', '.join(f'{ratio:.2f}' for ratio in seeds)} |"
    return f"| {name} | {figures.rewarded_steps:.1f} | {figures.functions_geomean:.0f} | {against}"


def main(
    out: Path,
    updates: Annotated[int, typer.Option(help="Of each RL run.")] = 100,
    seeds: int = 3,
    arm: Annotated[list[str] | None, typer.Option(help=f"Only these, of {', '.join(ARMS)}.")] = None,
    start: Annotated[str | None, typer.Option("--from", help="A checkpoint, in place of SFT on scripted runs.")] = None,
    episodes: Annotated[int, typer.Option(help="Scripted rollouts to imitate.")] = 112,
    sft_updates: int = 300,
    app: Annotated[list[str] | None, typer.Option(help="Judge on these, in place of the validation apps.")] = None,
    steps: Annotated[int, typer.Option(help="Of each judged rollout.")] = 50,
    repeats: Annotated[int, typer.Option(help="Judged rollouts for each app and seed.")] = 2,
    maps: Path | None = None,
) -> None:
    """Train every arm with every seed, and print a table of how each compares with SFT."""
    if unknown := set(arm or ()) - ARMS.keys():
        raise typer.BadParameter(f"There is no arm {unknown.pop()!r}.")
    world, arms = UnlabelledMaps(maps), arm or list(ARMS)
    judged: dict[str, list[Path]] = {name: [] for name in ("sft", *arms, *BASELINES)}
    for seed in range(seeds):
        here = out / f"seed-{seed}"
        folders = {name: here / name for name in judged}
        if start:
            folders["sft"] = checkpoint_folder(start)
        else:
            data = once(here / "scripted", partial(collect, agent="untried", env=world, episodes=episodes, seed=seed))
            train_sft(data, out=folders["sft"], preset="cpu", updates=sft_updates, seed=seed, resume=True)
            finished(folders["sft"])
        for name in arms:
            typer.echo(f"Seed {seed}: training {name}", err=True)
            budget = {"updates": updates, "seed": seed, "validate_every": 0, "mixed_precision": True}
            train_rl(out=folders[name], env=world, start=folders["sft"], resume=True, **budget, **ARMS[name])
            finished(folders[name])
        for name in judged:
            typer.echo(f"Seed {seed}: judging {name}", err=True)
            trial = {"targets": app or (), "split": "validation", "steps": steps, "seeds": repeats}
            label = "-".join(map(str, [name, *([updates] if name in ARMS else []), steps, repeats, *(app or ())]))
            job = partial(judge, name, folders[name], seed=seed * repeats, **trial)
            judged[name].append(once(here / "judged" / quote(label, safe=""), job))
    save_comparison([folder for folders in reversed(judged.values()) for folder in folders], out)
    typer.echo("| Agent | Rewarded steps | Functions (geometric mean) | Against SFT (95% interval) | By seed |")
    typer.echo("| --- | --- | --- | --- | --- |")
    typer.echo("\n".join(table_row(name, judged) for name in judged))


if __name__ == "__main__":
    typer.run(main)
