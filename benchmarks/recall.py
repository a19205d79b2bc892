"""Trains a preset twice on the same samples, without and with the recall warm-up, and prints the validation losses.

    python benchmarks/recall.py RUN --out DIR

DIR/plain and DIR/warmed are then agents. Both start from the same weights, and get the same batches of actions.
"""

import argparse
import json
from pathlib import Path

from jamel_workbench.models.checkpoint import build_policy, load_weights
from jamel_workbench.records.run import RunInfo
from jamel_workbench.store.reader import Run
from jamel_workbench.training.samples import open_runs, run_samples
from jamel_workbench.training.sft import SftConfig, fit
from jamel_workbench.training.trainer import Trainer


def main(options):
    policy, runs = build_policy(options.preset), open_runs([options.run])
    samples = [sample for run in runs for sample in run_samples(policy, run)]
    untrained = {name: parameter.detach().clone() for name, parameter in policy.trainable().items()}
    for name, recall in (("plain", 0), ("warmed", options.recall_updates)):
        load_weights(policy, untrained, "the untrained policy")
        shape = {"batch_size": options.batch, "validation": 0.2, "validations": 1}
        config = SftConfig(updates=recall + options.updates, recall_updates=recall, **shape)
        with Trainer(policy, config, RunInfo(kind="sft", agent=name), options.out / name) as trainer:
            fit(trainer, config, samples, runs=runs)
        summary = trainer.writer.summary.model_dump(include={"samples", "held_out"})
        lines = [line for line in Run(options.out / name).metrics if any(key.startswith("validation") for key in line)]
        print(json.dumps({"agent": name, **summary, "validation": lines}, indent=2), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("run", help="a run folder of several apps, from jamel collect")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--preset", default="vlm")
    parser.add_argument("--updates", type=int, default=16, help="on actions")
    parser.add_argument("--recall-updates", type=int, default=80)
    parser.add_argument("--batch", type=int, default=6)
    main(parser.parse_args())
