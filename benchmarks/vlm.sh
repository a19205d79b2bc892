#!/bin/sh
# Trains `vlm` on ten training apps, without and with the recall warm-up, then plays the test apps beside the prompted
# baselines on the same base model. Usage: benchmarks/vlm.sh DIR [STEPS]
set -eu
out=${1:?Name a new folder for the runs.}
export JAMEL_MODEL=HuggingFaceTB/SmolVLM-256M-Instruct

jamel collect adminlte todomvc-backbone ckeditor4 sb-admin-2 jkanban weui miniwob-email layui-form tabler vis-timeline \
    --agent untried --steps 20 --out "$out/data"
python "$(dirname "$0")/recall.py" "$out/data" --out "$out"
jamel eval --agent "$out/plain" --agent "$out/warmed" --agent react-vision --agent window --agent random \
    --agent untried --steps "${2:-50}" --out "$out/eval"
