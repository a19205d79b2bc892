from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

from jamel_workbench.failures.detectors import DETECTORS, detect, failed_span
from jamel_workbench.failures.library import FLOOR, MOST_MODES, Entry, Library
from jamel_workbench.failures.reflection import read_reflection, reflection_prompt
from jamel_workbench.records.failure import Diagnosis
from jamel_workbench.records.observation import Candidate, Observation, Slot
from jamel_workbench.records.step import Decision, Outcome, Transition

WEB = ("repeated_action", "navigation_loop", "stuck_in_modal", "form_left_incomplete", "dead_end", "needless_reset")


def screen(state, names, context="", extra=()):
    buttons = (Slot(name, "button", name, (Candidate(name, "click"),), context) for name in names)
    return Observation(state, (*buttons, *extra, Slot("reset", "page", "reset", (Candidate("reset", "reset"),))), state)


def walk(screens, actions, **outcome):
    """An unrewarded episode. It stays on its last screen."""
    screens = screens + screens[-1:] * len(actions)
    return [
        Transition(before, Decision(action), Outcome(restarted=action == "reset", **outcome), after)
        for before, action, after in zip(screens, actions, screens[1:], strict=False)
    ]


def diagnose(episode, modes=WEB, own=None):
    world = SimpleNamespace(failure_modes=modes, diagnose=lambda _: own)
    diagnosis = detect(world, episode, failed_span(episode, open_ended=True))
    return diagnosis.mode, diagnosis.step


def form(*traits):
    field = Slot("name", "textbox", "Name", (Candidate("fill", "fill"),), "form", traits=traits)
    return screen("form", "abcde", "form", [field])


home, away = screen("home", "abcdef"), screen("away", "uvwxyz")


@pytest.mark.parametrize(
    ("episode", "expected"),
    [
        (walk([home], "abbbb"), ("repeated_action", 3)),
        (walk([home, away] * 3, "aubvc"), ("navigation_loop", 2)),
        (walk([home, screen("ask", "wxyz", 'dialog "Sure?"')], "awxyz"), ("stuck_in_modal", 2)),
        (walk([form()], "abcde"), ("form_left_incomplete", 1)),
        (walk([form("filled")], "abcde"), ("unexplained", 1)),
        (walk([screen("end", "a")], "aaaaa"), ("dead_end", 2)),
        (walk([home], ["a", "b", "reset", "c", "d"]), ("needless_reset", 3)),
        (walk([home], "abcde"), ("unexplained", 1)),
    ],
)
def test_each_web_mode_is_detected_at_its_critical_step(episode, expected):
    assert diagnose(episode) == expected


def test_a_world_chooses_its_modes_and_is_asked_first():
    assert diagnose(walk([home], "abcde", valid=False), DETECTORS) == ("action_format_error", 1)
    assert diagnose(walk([home], "abcde", valid=False)) == ("unexplained", 1)
    assert diagnose(walk([home], "aaaaa", error="Nothing happens."), DETECTORS) == ("repeated_failed_action", 2)
    assert diagnose(walk([home], ["search[a]", "b", "Search[A]"]), ["repeated_query"]) == ("repeated_query", 3)
    assert diagnose(walk([home], "aaaaa"), own=Diagnosis("wrong_answer", 5)) == ("wrong_answer", 5)


def test_only_an_episodes_own_steps_can_fail():
    episode = walk([home], "abcde") + walk([home], "f", reward=1)
    assert failed_span(episode, True) == range(5)
    assert not failed_span(episode, True, start=3)
    assert failed_span(episode, False) == range(6)
    assert not failed_span(walk([home], "a", success=True), False)


@pytest.mark.parametrize("reply", ["", "\n", " dead_end", " dead_end\nStep: 9", " so\nStep: 1", " a b c d e\nStep: 1"])
def test_a_reply_without_a_mode_and_a_step_is_not_a_diagnosis(reply):
    assert read_reflection(reply, range(5), WEB) is None


def test_a_reply_in_markdown_is_read_up_to_its_first_repeat():
    reply = " **Dead end**\r\n2. **Step:** step 4\r\n- Lesson: Leave.\r\nMode: navigation_loop\r\nStep: 1"
    assert read_reflection(reply, range(5), WEB) == Diagnosis("dead_end", 4, "Leave.")


def test_a_long_episode_of_huge_pages_gives_a_short_prompt():
    pages = [Observation("word " * 20_000, (), str(number)) for number in range(201)]
    prompt = reflection_prompt(walk(pages, "a" * 200), range(200), WEB)
    assert len(prompt) < 4000
    assert "Step 1:" in prompt and "Step 200:" in prompt


def entry(mode, query=""):
    return Entry(diagnosis=Diagnosis(mode, 1, query=query))


def test_draws_follow_the_weights_and_no_task_starves():
    tasks, library, rng = list("abcd"), Library(), np.random.default_rng(0)
    library.file({"a": [entry("dead_end")] * 7, "b": [entry("navigation_loop")]})
    weights, draws = library.weights(tasks), Counter(library.draw(tasks, rng)[0] for _ in range(2000))
    assert sum(weights.values()) == pytest.approx(1)
    assert min(weights.values()) == FLOOR / 4
    assert {task: count / 2000 for task, count in draws.items()} == pytest.approx(weights, abs=0.03)
    library.file({"a": [], "b": []})
    assert library.weights(tasks) == dict.fromkeys(tasks, 0.25)


def test_a_query_retrieves_the_modes_that_it_names():
    def weight_of_a(query):
        library = Library()
        library.file({"a": [entry("dead_end")], "b": [entry("navigation_loop")]})
        library.file({"c": [entry("forgot_the_egg", query)]})
        return library.weights("abc")["a"]

    assert weight_of_a("reached a dead end") > weight_of_a("eggs")


def test_the_library_grows_new_modes_until_it_is_full():
    library = Library()
    assert all(library.admit(f"mode_{number}") for number in range(MOST_MODES))
    assert library.admit("mode_0")
    assert not library.admit("another_mode")
