import json
import math
import threading
import time

import pytest
from switchboard import BUTTONS, Switchboards

from jamel_workbench.records.errors import JamelError
from jamel_workbench.records.observation import Observation
from jamel_workbench.records.run import RunInfo
from jamel_workbench.records.step import Decision, Outcome, Task, Transition
from jamel_workbench.rollout.collect import collect
from jamel_workbench.rollout.explore import explore
from jamel_workbench.store.control import steer
from jamel_workbench.store.reader import Run
from jamel_workbench.store.writer import RunWriter


def play(out, target="board", agent="untried", **options):
    return explore(target, agent, env=Switchboards(), out=out, **options)


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_the_summary_and_the_steps_have_the_promised_fields(tmp_path):
    summary = play(tmp_path)
    stored = json.loads((tmp_path / "summary.json").read_text())
    assert stored == summary.model_dump(mode="json")
    assert {"format_version": 1, "steps": BUTTONS, "rewarded_steps": BUTTONS, "findings": []}.items() <= stored.items()
    assert stored["gained"] == {"lines": 0, "statements": 0, "branches": 0, "functions": BUTTONS}
    lines = [json.loads(line) for line in (tmp_path / "steps.jsonl").read_text().splitlines()]
    assert [line["step"] for line in lines] == list(range(1, BUTTONS + 1))
    assert all({"action", "reward", "seconds"} <= line.keys() for line in lines)


def test_a_run_is_never_overwritten(tmp_path):
    play(tmp_path)
    before = (tmp_path / "steps.jsonl").read_bytes()
    with pytest.raises(JamelError, match="already holds a run"):
        play(tmp_path)
    assert (tmp_path / "steps.jsonl").read_bytes() == before


def test_ctrl_c_leaves_a_readable_run(tmp_path):
    def interrupt(step, summary):
        if step.step == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        play(tmp_path, watch=interrupt)
    assert (Run(tmp_path).status, Run(tmp_path).summary.steps, len(Run(tmp_path).steps)) == ("stopped", 3, 3)


def test_a_fault_of_the_environment_fails_the_run(tmp_path):
    with pytest.raises(RuntimeError, match="caught fire"):
        play(tmp_path, "faulty")
    assert (Run(tmp_path).status, Run(tmp_path).summary.error) == ("failed", "the board caught fire")


def test_a_crashed_rollout_is_shown_and_the_others_go_on(tmp_path):
    summary = collect(["faulty", "sound"], "untried", env=Switchboards(), out=tmp_path)
    ends = {rollout.start.task.name: rollout.end.reason for rollout in Run(tmp_path).rollouts}
    assert (summary.crashed, ends) == (1, {"faulty": "crashed", "sound": "steps"})


def test_a_job_obeys_pause_step_and_stop(tmp_path):
    steer(tmp_path, "pause")
    job = threading.Thread(target=play, args=(tmp_path,), daemon=True)
    job.start()
    wait_for((tmp_path / "run.json").exists)
    run = Run(tmp_path)
    steer(tmp_path, "step")
    steer(tmp_path, "step")
    wait_for(lambda: len(run.steps) == 2)
    assert run.status == "paused"
    steer(tmp_path, "stop")
    job.join()
    assert (run.status, len(run.steps)) == ("stopped", 2)


def test_a_torn_last_line_is_left_and_a_damaged_one_is_named(tmp_path):
    play(tmp_path)
    with (tmp_path / "steps.jsonl").open("a") as file:
        file.write('{"step": 13, "act')
    run = Run(tmp_path)
    assert len(run.steps) == BUTTONS
    with (tmp_path / "steps.jsonl").open("a") as file:
        file.write("\n")
    with pytest.raises(JamelError, match="damaged at line 13"):
        run.step_log.read()


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    (tmp_path / "run.json").write_text('{"format_version": 2}')
    with pytest.raises(JamelError, match="Upgrade"):
        Run(tmp_path)


def test_unknown_advice_and_odd_text_come_back_as_they_were(tmp_path):
    page = Observation("line\u2028separator \x00 😀\r\n", (), state="odd")
    step = Transition(page, Decision("fill('1', '\u2028')"), Outcome(), page)
    with RunWriter(tmp_path, RunInfo(kind="collect", agent="me")) as writer:
        writer.step(writer.start(Task("a", "a"), 0, "me", page, Outcome()), step, 0.1, advice=(math.nan, 2.0))
    run = Run(tmp_path)
    assert run.transition(run.steps[0]) == step
    assert run.detail(run.steps[0].detail).advice == pytest.approx((math.nan, 2.0), nan_ok=True)


def test_one_seed_gives_the_same_rollouts_at_any_width(tmp_path):
    def actions(width):
        collect(agent="random", env=Switchboards(), episodes=9, width=width, out=tmp_path / str(width))
        return [(r.start.task, [step.action for step in r.steps]) for r in Run(tmp_path / str(width)).rollouts]

    assert actions(1) == actions(4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"steps": 0}, "--steps must be more than 0"),
        ({"seconds": math.nan}, "--seconds must be more than 0"),
        ({"seed": -1}, "seed must be 0 or more"),
        ({"agent": "radnom"}, "Did you mean 'random'"),
        ({"memory": "none"}, "has no latent memory"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing_behind(tmp_path, options, message):
    with pytest.raises(JamelError, match=message):
        play(tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()
