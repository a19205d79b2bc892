import json
from http.server import BaseHTTPRequestHandler

import pytest
from text_data import REAL_DATA, expert_success, make_search, needs_real_data, play, serving, write

from jamel_workbench.envs.search import retrieval
from jamel_workbench.envs.search.world import SearchQA
from jamel_workbench.records.errors import JamelError

SEARCH = "<search>Ashby Bridge</search>"


@pytest.fixture
def world(tmp_path):
    return SearchQA(make_search(tmp_path))


def ask(world, actions):
    return play(world, world.tasks("nq")[0], actions)


def test_a_test_question_is_never_trained_on(world):
    assert len(world.tasks("test")) == 7
    asked = [world.question(task).question for task in (*world.tasks("train"), *world.tasks("validation"))]
    assert len(asked) == 33
    assert "Who built the Ashby Bridge?" not in asked


def test_the_protocol(world):
    found, answered = ask(
        world, [f"<think>Is it <answer>Bo</answer>?</think>{SEARCH}", "<answer>the ADA tlohxew.</answer>"]
    )
    assert found.after.text.startswith("<information>Doc 1 (Title: Ashby Bridge) The Ashby Bridge was built")
    assert found.after.text.count("Doc ") == 3
    assert (answered.outcome.reward, answered.outcome.success) == (1, True)


@pytest.mark.parametrize("action", ["", "Ada Tlohxew", "<answer></answer>", "<search>bridge</answer>"])
def test_a_malformed_turn_is_invalid(world, action):
    assert not ask(world, [action])[0].outcome.valid


def test_candidates_do_not_depend_on_the_answer(world):
    before = ask(world, [SEARCH])[0].after
    write(world.folder / "nq/test.jsonl", [{"question": before.goal, "golden_answers": ["Somebody Else"]}])
    other = SearchQA(world.folder.parent)
    assert ask(other, [SEARCH])[0].after == before
    assert expert_success(other, other.tasks("nq")) == 1  # by writing it


@pytest.mark.parametrize(
    ("actions", "mode"),
    [
        (["<answer>Bo</answer>"], "premature_answer"),
        (["<search>zebra</search>", "<answer>Bo</answer>"], "irrelevant_retrieval_query"),
        ([SEARCH, "<answer>Ada</answer>"], "partial_answer"),
        ([SEARCH, "<answer>Bo</answer>"], "hallucinated_answer"),
        ([SEARCH, "<answer>1800</answer>"], "information_misinterpretation"),
        (["<search>Elmby Fenby Oakby Bridge</search>", "<answer>1808</answer>"], "insufficient_retrieval"),
        ([f"<search>bridge {number}</search>" for number in range(4)], "wrong_answer"),
    ],
)
def test_failure_modes(world, actions, mode):
    assert world.diagnose(ask(world, actions)).mode == mode


def test_a_changed_corpus_is_indexed_again(world):
    write(world.folder / "wiki18_100w.jsonl", [{"contents": "Zebra\nIt has stripes."}])
    assert [passage.title for passage in SearchQA(world.folder.parent).retrieve("stripes")] == ["Zebra"]


def test_a_corpus_too_large_for_memory_is_refused(world, monkeypatch):
    monkeypatch.setattr(retrieval, "MEMORY_PER_BYTE", 10**12)
    with pytest.raises(JamelError, match="JAMEL_RETRIEVER"):
        SearchQA(world.folder.parent)


def test_e5_finds_a_passage_with_no_word_in_common(world):
    texts = ["Rain\nWater falls from clouds.", "Puppy\nA young dog barks.", "Bank\nIt lends money.", "Oak\nA tree."]
    write(world.folder / "wiki18_100w.jsonl", [{"contents": text} for text in texts])
    assert SearchQA(world.folder.parent, "e5").retrieve("canine pet")[0].title == "Puppy"


def test_a_retrieval_server(world):
    class Server(BaseHTTPRequestHandler):
        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            hits = [{"document": {"contents": f'"Echo"\n{asked["queries"][0]}'}, "score": 1}] * asked["topk"]
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"result": [hits]} if "/retrieve" in self.path else {}).encode())

    (world.folder / "wiki18_100w.jsonl").unlink()
    with serving(Server) as origin:
        remote = SearchQA(world.folder.parent, f"{origin}/retrieve?key=secret")
        assert "Doc 3 (Title: Echo) Ashby Bridge" in ask(remote, [SEARCH])[0].after.text
        assert "secret" not in str(remote.options())
        with pytest.raises(JamelError, match="not in Search-R1's format"):
            SearchQA(world.folder.parent, origin).retrieve("bridge")


def test_a_malformed_question_names_its_line(world):
    write(world.folder / "popqa/test.jsonl", [{"question": "Why?", "golden_answers": ["So"]}, {"question": "How?"}])
    with pytest.raises(JamelError, match=r"popqa/test.jsonl, line 2: golden_answers"):
        world.tasks("test")


@needs_real_data
def test_the_expert_answers_real_questions():
    world = SearchQA(REAL_DATA)
    assert {task.name.split("/")[0] for task in world.tasks("test")[::20]} == set(world.splits[3:])
    assert expert_success(world, world.tasks("test")[::20]) >= 0.9
