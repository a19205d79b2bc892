"""Functions gained in equal wall time: our agents against Bombadil and gremlins.js, all under our meter.

    python benchmarks/equal_time.py --agent jamel --agent bombadil --agent gremlins

Each agent, app and seed has a run folder of its own under --out, and a finished one is never played again. So the
command can be stopped, or given one agent at a time. The peers need Linux and npm. docs/evaluation.md has the method.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer
from peers import bombadil, gremlins
from peers.page import OnePage, Playback

from jamel_workbench.analysis.evaluation import evaluate, save_comparison
from jamel_workbench.cli.evaluate import show_comparison
from jamel_workbench.envs.web.suite import fetch, suite
from jamel_workbench.envs.web.targets import resolve_target
from jamel_workbench.records.run import RunInfo
from jamel_workbench.rollout.loop import Budget, Plan
from jamel_workbench.rollout.recording import record
from jamel_workbench.settings import load_settings
from jamel_workbench.store.layout import INFO
from jamel_workbench.store.reader import Run

PEERS = {"bombadil": bombadil.PACKAGE, "gremlins": gremlins.PACKAGE}
# Bombadil does not block an app's outside requests, so a peer gets a network that has only loopback.
ISOLATED = ["unshare", "--net", "--map-root-user", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


def install(peer: str) -> Path:
    """The peer's node_modules, in the user's cache."""
    folder = load_settings().cache / "peers" / PEERS[peer].rpartition("/")[2]
    if not (folder / "package-lock.json").exists():
        flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--prefix", str(folder)]
        subprocess.run(["npm", "install", *flags, PEERS[peer]], check=True, stdout=sys.stderr)
    return folder / "node_modules"


def play_peer(peer: str, target: str, seed: int, seconds: float, out: Path) -> None:
    if peer == "bombadil":
        actions = bombadil.record_actions(target, seconds, install(peer))
        world, budget = OnePage(bombadil.BombadilPage(target)), Budget(steps=len(actions))
    else:
        actions = []
        world, budget = OnePage(gremlins.GremlinsPage(target, install(peer))), Budget(seconds=seconds)
    options = {"seconds": seconds, "package": PEERS[peer]}
    info = RunInfo(kind="eval", agent=peer, target=target, env=world.name, seed=seed, options=options)
    record(world, Playback(peer, actions), [Plan(world.tasks("test")[0], seed)], budget, info, out)


def play(agent: str, target: str, seed: int, seconds: float, out: Path) -> None:
    """Plays one rollout in a process of its own, unless `out` already holds it. A failed one is kept, not retried."""
    if (out / INFO).exists():
        if Run(out).status not in ("stopped", "killed"):
            return
        shutil.rmtree(out)
    if suite_app := resolve_target(target).app:
        fetch(suite_app)
    if agent in PEERS:
        install(agent)
    print(f"{agent} on {target}, seed {seed}", file=sys.stderr)
    one = [f"--agent={agent}", f"--first-seed={seed}", f"--seconds={seconds}", f"--one-run={out}", target]
    if subprocess.run([*ISOLATED * (agent in PEERS), sys.executable, __file__, *one]).returncode:
        print(f"FAILED: {agent} on {target}, seed {seed}", file=sys.stderr)


def play_all(agents: list[str], targets: list[str], seeds: range, seconds: float, out: Path) -> None:
    folders = {
        (name, target, seed): out / re.sub(r"\W+", "-", name) / re.sub(r"\W+", "-", f"{target} {seed}")
        for name in agents
        for seed in seeds
        for target in targets
    }
    for rollout, folder in folders.items():
        play(*rollout, seconds, folder)
    played = [folder for folder in folders.values() if (folder / INFO).exists()]
    comparison = save_comparison(played, out)
    show_comparison(comparison)
    if replayed := [step for trial in comparison.trials.get("bombadil", ()) for step in trial.rollout.steps]:
        print(f"Bombadil's replay: {sum(not step.valid for step in replayed)} of {len(replayed)} actions missed.")


@app.command(help=__doc__)
def main(
    targets: Annotated[list[str] | None, typer.Argument(help="Apps. By default, those of the split.")] = None,
    agent: Annotated[list[str] | None, typer.Option(help="bombadil, gremlins, or any agent of `jamel eval`.")] = None,
    split: str = "test",
    seconds: float = 60,
    seeds: int = 1,
    first_seed: int = 0,
    out: Path = Path("runs/equal-time"),
    one_run: Annotated[Path | None, typer.Option(hidden=True)] = None,
) -> None:
    agents, names = agent or ["jamel", *PEERS], targets or [each.name for each in suite(split)]
    if one_run and agents[0] in PEERS:
        play_peer(agents[0], names[0], first_seed, seconds, one_run)
    elif one_run:
        evaluate(names, agents, seconds=seconds, seed=first_seed, out=one_run)
    else:
        play_all(agents, names, range(first_seed, first_seed + seeds), seconds, out / f"{seconds:g}s")


if __name__ == "__main__":
    app()
