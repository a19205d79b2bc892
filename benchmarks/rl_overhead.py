"""The time that WIA and AIW add to an RL update, and how often a model's reflection agrees with the detectors.

    python benchmarks/rl_overhead.py shop --preset cpu

Time is this process's CPU time. That leaves out the browser's, so the share of a whole update is smaller still.
"""

import time
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from jamel_workbench.failures.reflection import agreement
from jamel_workbench.store.reader import Run
from jamel_workbench.training.rl.episodes import Stopwatch
from jamel_workbench.training.rl.train import train_rl


def main(
    targets: Annotated[list[str] | None, typer.Argument()] = None,
    env: str = "web",
    preset: str = "cpu",
    updates: int = 3,
    groups: int | None = None,
    group_size: int | None = None,
    steps: int | None = None,
) -> None:
    Stopwatch.clock = staticmethod(time.process_time)
    sizes = {"updates": updates, "groups": groups, "group_size": group_size, "steps": steps}
    with TemporaryDirectory() as folder:
        train_rl(targets or (), out=folder, env=env, preset=preset, validate_every=0, **sizes)
        run = Run(folder)
        lines, failures = run.metrics, [each.end.failure for each in run.rollouts if each.end and each.end.failure]
    whole, wia, aiw = (sum(line[name] for line in lines) for name in ("seconds", "wia_seconds", "aiw_seconds"))
    rest = whole - wia - aiw
    typer.echo(f"{whole / updates:.1f} s an update; WIA adds {wia / rest:.1%} and AIW {aiw / rest:.1%}")
    for name in ("lms", "lms_baseline", "log_prob_gap", "state_group_size", "no_signal"):
        typer.echo(f"{name} by update: {', '.join(f'{line[name]:.3g}' for line in lines)}")
    if any("analysis_readable" in line for line in lines):
        typer.echo(f"{len(failures)} failures: {agreement(failures)}")


if __name__ == "__main__":
    typer.run(main)
