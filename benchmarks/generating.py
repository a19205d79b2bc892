"""Times a generating preset beside plain transformers code, on the pages of a recorded run.

    python benchmarks/generating.py RUN --preset vlm
    python benchmarks/generating.py RUN --preset paper --standins full --tokens 2122 --batch 16 --repeats 5

Both sides get the same tokens, the same unsplit screenshot and the same memory. No screenshot is in a cache when a
timing starts. The plain side does not pay for tokenising; it decides without adapters, as if they were merged; and
in training its pixels are ready, as if a data loader had made them.
"""

import argparse
import json
import statistics
import time
from contextlib import contextmanager
from dataclasses import replace
from tempfile import TemporaryDirectory

import numpy as np
import torch
from peft import LoraConfig, inject_adapter_in_model
from torch.nn.utils.rnn import pad_sequence

from jamel_workbench.models.checkpoint import build_policy, preset_spec
from jamel_workbench.models.generating.backbone import auto_class
from jamel_workbench.models.generating.decoding import answer
from jamel_workbench.models.generating.standins import standin_tokenizer, write_standin
from jamel_workbench.models.generating.vision import ContentCache, open_screenshot
from jamel_workbench.models.policy import Sampling, Situation
from jamel_workbench.models.pretrained import best_device, best_dtype, load_config, load_model
from jamel_workbench.records.step import Decision
from jamel_workbench.store.reader import Run
from jamel_workbench.training.samples import Sample
from jamel_workbench.training.sft import SftConfig, sample_losses
from jamel_workbench.training.trainer import passes

DEVICE = best_device()
CUDA = DEVICE.type == "cuda"


def clock():
    """Wall time on a GPU. On a CPU, this process's own time, which other jobs disturb less."""
    if CUDA:
        torch.cuda.synchronize()
    return time.perf_counter() if CUDA else time.process_time()


def seconds(work, *arguments):
    started = clock()
    work(*arguments)
    return clock() - started


def mixed_precision():
    return torch.autocast(DEVICE.type, torch.bfloat16, enabled=best_dtype() == torch.bfloat16)


def update(optimizer, losses):
    optimizer.zero_grad()
    for loss in losses:
        loss.backward()
    optimizer.step()


class Ours:
    def __init__(self, policy):
        self.policy, self.optimizer = policy, torch.optim.AdamW(policy.trainable().values(), 1e-5, fused=True)

    def forget(self):
        self.policy.compressor.cache = ContentCache()
        for backbone in (self.policy.backbone, self.policy.compressor.backbone):
            if backbone.prompter.eyes:
                backbone.prompter.eyes.cache = ContentCache()

    def decide(self, situation):
        self.policy.sample(self.policy.prepare([situation]), [np.random.default_rng(0)], Sampling())

    def samples(self, situations, steps):
        inputs = self.policy.prepare(situations)
        return [
            Sample(each, Decision(step.decision.action), None, "") for each, step in zip(inputs, steps, strict=True)
        ]

    def train(self, samples):
        def losses():
            for group in passes(samples, lambda sample: self.policy.size(sample.prepared), SftConfig().batch_tokens):
                with mixed_precision():
                    loss = sample_losses(self.policy, group).sum() / len(samples)
                yield loss

        update(self.optimizer, losses())


class Plain:
    """The stock models, with `generate` and their own loss. A hook writes the memory into the embeddings."""

    def __init__(self, policy):
        self.policy, base, compressor = policy, policy.spec.base, policy.spec.compressor
        self.model = load_model(base, auto_class(load_config(base), base, writes=True))
        self.compressor = self.model.base_model if compressor == base else load_model(compressor)

    def inputs(self, backbone, rows, screenshots):
        ids = pad_sequence(rows, batch_first=True)
        inputs = {"input_ids": ids, "attention_mask": pad_sequence([torch.ones_like(row) for row in rows], True)}
        if eyes := backbone.prompter.eyes:
            inputs |= eyes.processor([[open_screenshot(each)] for each in screenshots], return_tensors="pt")
            if "image_grid_thw" in inputs:
                inputs["mm_token_type_ids"] = (ids == backbone.model.config.image_token_id).int()
        return {name: tensor.to(DEVICE) for name, tensor in inputs.items()}

    @contextmanager
    def remembering(self, prompts):
        def patch(module, ids, embeds):
            if embeds.dim() < 3 or embeds.shape[1] == 1:
                return embeds
            embeds = embeds.clone()
            for row, prompt in enumerate(prompts):
                aligned = self.policy.aligner(prompt.memory.to(DEVICE), None)
                embeds[row, prompt.memory_at : prompt.memory_at + len(aligned)] = aligned
            return embeds

        with self.model.get_input_embeddings().register_forward_hook(patch):
            yield

    def answer_tokens(self, step):
        return self.policy.prompter.tokens([answer(step.decision.action)])[0]

    @torch.no_grad()
    def decide(self, prompt, step):
        inputs = self.inputs(self.policy.backbone, [prompt.ids], [step.before.screenshot])
        length = len(self.answer_tokens(step))
        with self.remembering([prompt]):
            self.model.generate(
                **inputs, do_sample=True, temperature=0.8, top_p=0.9, min_new_tokens=length, max_new_tokens=length
            )

    @torch.no_grad()
    def remember(self, prompt, step):
        self.compressor(**self.inputs(self.policy.compressor.backbone, [prompt.ids], [step.before.screenshot]))

    def add_adapters(self):
        adapted = [name.partition(".lora_A")[0] for name in self.policy.trainable() if ".lora_A" in name]
        rank, names = self.policy.spec.lora_rank, [name.removeprefix("backbone.model.") for name in adapted]
        inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=rank, target_modules=names), self.model)
        learned = [each for each in self.model.parameters() if each.requires_grad]
        for parameter in learned:
            parameter.data = parameter.data.float()
        self.optimizer = torch.optim.AdamW([*learned, *self.policy.aligner.parameters()], 1e-5, fused=True)

    def batches(self, prompts, steps):
        """Padded to their longest, in the order given, with about as many tokens in a pass as ours."""
        size = max(1, round(SftConfig().batch_tokens / statistics.mean(map(len, prompts))))
        for start in range(0, len(prompts), size):
            group, taken = prompts[start : start + size], steps[start : start + size]
            rows = [torch.tensor([*p.ids, *self.answer_tokens(step)]) for p, step in zip(group, taken, strict=True)]
            labels = pad_sequence(rows, batch_first=True, padding_value=-100)
            for row, prompt in enumerate(group):
                labels[row, : len(prompt)] = -100
            inputs = self.inputs(self.policy.backbone, rows, [step.before.screenshot for step in taken])
            yield group, inputs | {"labels": labels.to(DEVICE)}

    def train(self, batches):
        def losses():
            for prompts, inputs in batches:
                with mixed_precision(), self.remembering(prompts):
                    loss = self.model(**inputs, use_cache=False).loss / len(batches)
                yield loss

        update(self.optimizer, losses())


def build(options, steps, instructions, folder):
    changes = {"prompt_tokens": options.tokens - 50} if options.tokens else {}
    if options.standins:
        texts = [instructions, *(step.before.text + answer(step.decision.action) for step in steps)]
        tokenizer, full = standin_tokenizer(texts), options.standins == "full"
        for part, kind in (("base", "qwen2_5_vl"), ("compressor", "qwen3_vl")):
            changes[part] = write_standin(kind, folder, full, tokenizer)
    return build_policy(preset_spec(options.preset, **changes))


def measure(options, folder):
    run, rng = Run(options.run), np.random.default_rng(0)
    steps = [step for rollout in run.rollouts for step, _ in run.transitions(rollout, screenshots=True)]
    policy = build(options, steps, run.info.instructions, folder)
    distinct = list({step.before.screenshot: step for step in steps if step.choice}.values())
    steps = [distinct[index] for index in rng.permutation(len(distinct))]
    ours, memory = Ours(policy), torch.randn(50, policy.memory_width)

    def at(step, rows):
        page = replace(step.before, text=step.before.text * 100) if options.tokens else step.before
        return Situation(page, rows, instructions=run.info.instructions)

    lessons = steps[: options.batch]  # Each has a memory of its own, of 0 to 49 steps, so they share none.
    situations = [at(step, torch.randn(rng.integers(50), policy.memory_width)) for step in lessons]
    if CUDA:
        torch.cuda.reset_peak_memory_stats()
    ours.train(ours.samples(situations[:1], lessons[:1]))  # Nothing is timed on its first use.
    ours.forget()
    samples = []
    preparing = seconds(lambda: samples.extend(ours.samples(situations, lessons)))
    training = min(seconds(ours.train, samples) for _ in range(options.updates))
    peak = torch.cuda.max_memory_allocated() / 2**30 if CUDA else None

    plain, rows, blank = Plain(policy), [], replace(steps[0].before, text="", screenshot=None)
    for step in steps[: options.repeats + 1]:
        ours.decide(Situation(blank, memory[:48], instructions=run.info.instructions))  # Step 49 leaves its cache.
        ours.forget()
        situation = at(step, memory[:49])
        deciding, remembering = seconds(ours.decide, situation), seconds(policy.remember, [step])
        prompt = policy.prompt(situation)
        to_compress = policy.compressor.backbone.prompter.build([policy.memory_turn(step)], answering=False)
        theirs = seconds(plain.decide, prompt, step), seconds(plain.remember, to_compress, step)
        rows.append((deciding, theirs[0], deciding + remembering, sum(theirs), len(prompt)))
    decision, plain_decision, whole, plain_whole, tokens = np.mean(rows[1:], 0)

    plain.add_adapters()
    prompts = [sample.prepared.prompt for sample in samples]
    plain.train(list(plain.batches(prompts[:1], lessons[:1])))
    batches = list(plain.batches(prompts, lessons))
    plain_training = min(seconds(plain.train, batches) for _ in range(options.updates))

    def compared(mine, theirs):
        return {"seconds": round(mine, 3), "plain": round(theirs, 3), "ratio": round(theirs / mine, 2)}

    return {
        "device": torch.cuda.get_device_name() if CUDA else f"{torch.get_num_threads()} CPU threads",
        "frozen_parameters": sum(each.numel() for each in policy.parameters() if not each.requires_grad),
        "trained_parameters": sum(each.numel() for each in policy.trainable().values()),
        "decision_tokens": round(tokens),
        "decision_at_step_50": compared(decision, plain_decision),
        "with_the_memory_update": compared(whole, plain_whole),
        "samples": len(samples),
        "menu_tokens": round(statistics.mean(len(sample.prepared.menu.tail.ids) for sample in samples)),
        "sample_tokens": round(statistics.mean(map(len, prompts))),
        "update_in_the_first_epoch": compared(preparing + training, plain_training),
        "update_in_later_epochs": compared(training, plain_training),
        "peak_training_gib": peak and round(peak, 1),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("run", help="a run folder with screenshots, from jamel collect")
    parser.add_argument("--preset", default="vlm")
    parser.add_argument("--standins", choices=["tiny", "full"], help="use the paper's model classes, random weights")
    parser.add_argument("--tokens", type=int, help="repeat each page's text until a decision has this many tokens")
    parser.add_argument("--batch", type=int, default=8, help="samples in an update")
    parser.add_argument("--updates", type=int, default=1, help="updates timed; the fastest counts, on both sides")
    parser.add_argument("--repeats", type=int, default=4, help="decisions timed")
    with TemporaryDirectory() as scratch:
        print(json.dumps(measure(parser.parse_args(), scratch), indent=2))
