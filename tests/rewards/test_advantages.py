import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jamel_workbench.rewards.advantages import assign_credit
from jamel_workbench.rewards.similarity import State, group_states, lms

seeded = settings(derandomize=True, deadline=None, max_examples=40, database=None)
steps = st.fixed_dictionaries(
    {
        "state": st.integers(0, 3),
        "reward": st.sampled_from([0, 0, 1, 2.5]),
        "lms": st.lists(st.floats(0, 1), max_size=2),
        "valid": st.booleans(),
    }
)
episodes = st.lists(st.lists(steps, min_size=1, max_size=5), min_size=1, max_size=6)


def rows_of(episodes, groups=2):
    return [
        {"update": 1, "group": number % groups, "episode": number, "step": step, "state": 0, "lms": [], "valid": True}
        | fields
        for number, episode in enumerate(episodes)
        for step, fields in enumerate(episode, 1)
    ]


def advantages(rows, **options):
    return [credit.advantage for credit in assign_credit(rows, **options)]


@seeded
@given(episodes, st.booleans(), st.data())
def test_advantages_do_not_depend_on_the_order_of_rows(episodes, by_state, data):
    rows = rows_of(episodes)
    order = data.draw(st.permutations(range(len(rows))))
    given = assign_credit(rows, by_state)
    assert assign_credit([rows[i] for i in order], by_state) == [given[i] for i in order]


@seeded
@given(episodes)
def test_an_episode_without_reward_gets_no_credit_from_prediction(episodes):
    def with_scores(scores):
        return rows_of([[step | {"reward": 0, "lms": scores} for step in episodes[0]], *episodes[1:]])

    assert assign_credit(with_scores([1, 1])) == assign_credit(with_scores([0, 0]))


@seeded
@given(episodes, episodes)
def test_updates_do_not_mix(first, second):
    first, second = rows_of(first), [row | {"update": 2} for row in rows_of(second)]
    assert assign_credit(first + second) == assign_credit(first) + assign_credit(second)


def test_early_and_late_rewards_differ_as_worked_by_hand():
    early, late = ([{"state": t, "reward": r} for t, r in enumerate(rewards)] for rewards in ([1, 0, 0], [0, 0, 1]))
    rows = rows_of([early, late], groups=1)  # returns 1, 0, 0 against 0.9025, 0.95, 1; equal totals
    assert advantages(rows) == pytest.approx(np.array([1, -1, -1, -1, 1, 1]) * 0.7071, abs=1e-4)
    assert advantages(rows, by_state=False) == [0] * 6


@pytest.mark.parametrize("by_state", [True, False])
def test_an_invalid_action_costs_the_same_however_well_it_predicts(by_state):
    rows = rows_of([[{"reward": 1, "lms": [1], "valid": valid}] for valid in (True, False)], groups=1)
    assert [credit.step_return for credit in assign_credit(rows, by_state)] == [2, 1.9]
    assert advantages(rows, by_state=by_state) == pytest.approx([0.7071, -0.7071], abs=1e-4)


sentences = st.lists(st.sampled_from(["a", "be", "sea", "车"]), max_size=8)


@seeded
@given(sentences, sentences)
def test_lms_is_twice_the_longest_common_subsequence_over_the_lengths(first, second):
    table = np.zeros((len(first) + 1, len(second) + 1))
    for i, j in np.ndindex(len(first), len(second)):
        table[i + 1, j + 1] = table[i, j] + 1 if first[i] == second[j] else max(table[i, j + 1], table[i + 1, j])
    expected = 2 * table[-1, -1] / (len(first) + len(second)) if first or second else 1
    assert lms(" ".join(first), " ".join(second)) == pytest.approx(expected)


@seeded
@given(st.lists(st.builds(State, st.sampled_from("vwxyz"), sentences.map(" ".join), st.booleans()), max_size=8))
def test_state_groups_do_not_depend_on_order_and_keep_contexts_apart(states):
    forward, backward = group_states(states, 0.6), group_states(states[::-1], 0.6)[::-1]
    for i, j in np.ndindex(len(states), len(states)):
        assert (forward[i] == forward[j]) == (backward[i] == backward[j])
        if states[i].context != states[j].context:
            assert forward[i] != forward[j]
        elif states[i].key == states[j].key:
            assert forward[i] == forward[j]


def test_a_chain_of_alike_states_is_one_group_and_the_threshold_is_strict():
    def window(start, length):
        return State(str(start), " ".join(map(str, range(start, start + length))))

    chain = [window(start, 20) for start in (0, 3, 1, 2)]
    assert lms(chain[0].text, chain[1].text) < 0.9
    assert group_states(chain) == [0, 0, 0, 0]
    assert group_states([window(0, 10), window(1, 10)]) == [0, 1]  # exactly 0.9
