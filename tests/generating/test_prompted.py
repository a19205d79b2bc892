"""The prompted baselines, on a local stand-in and against a local server."""

import gzip
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from pages import Galleries

from jamel_workbench.records.errors import JamelError
from jamel_workbench.rollout.collect import collect
from jamel_workbench.store.reader import Run
from jamel_workbench.training.samples import run_samples

KEY = "key-that-must-not-leak"
GOOD = "<think>Item 12 is untried.</think><notes>tried 12</notes><action>click('12')</action>"


@pytest.fixture
def server(monkeypatch):
    """Answers from `server.script`, where a number is an error's status, and then with GOOD."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.requests.append(request | {"key": self.headers["Authorization"]})
            planned = server.script.pop(0) if server.script else GOOD
            if failed := isinstance(planned, int):
                body = {"error": {"message": f"Refused {self.headers['Authorization']}"}}
            else:
                body = {"choices": [{"message": {"content": planned}}], "usage": {"prompt_tokens": 100}}
            self.send_response(planned if failed else 200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.script = [], []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("JAMEL_ENDPOINT", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("JAMEL_MODEL", "teacher")
        monkeypatch.setenv("JAMEL_API_KEY", KEY)
        yield server
        server.shutdown()


def play(agent, out, steps=4, targets="train-0"):
    collect(targets, agent, out=out, env=Galleries(), steps=steps)
    return Run(out)


def images(request):
    return json.dumps(request).count("data:image/jpeg;base64,")


def stored(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return b"".join(gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes() for path in files)


@pytest.mark.parametrize(("agent", "pictures"), [("react-text", 0), ("react-vision", 8)])
def test_react_sends_its_full_history(server, tmp_path, agent, pictures):
    run = play(agent, tmp_path, steps=8)
    last = server.requests[-1]
    assert [message["role"] for message in last["messages"]] == ["system", *["user", "assistant"] * 7, "user"]
    assert images(last) == pictures and json.dumps(last).count("[13] button") == 8
    assert json.dumps(last).count("Reward: 1.") == 7
    assert (last["model"], last["temperature"], last["key"]) == ("teacher", 0.8, f"Bearer {KEY}")
    assert (run.summary.rewarded_steps, run.summary.input_tokens, run.info.options["model"]) == (8, 800, "teacher")
    assert KEY.encode() not in stored(tmp_path)


def test_window_keeps_its_last_steps_and_its_notes(server, tmp_path):
    server.script = [GOOD] + ["<action>click('7')</action>"] * 7
    play("window", tmp_path, steps=8)
    last = server.requests[-1]
    assert images(last) == 6 and GOOD not in json.dumps(last)
    assert "Your notes: tried 12" in json.dumps(last["messages"][-1])


def test_a_history_that_outgrows_the_context_shrinks_to_lines(server, tmp_path, monkeypatch):
    monkeypatch.setenv("JAMEL_CONTEXT_TOKENS", "1024")
    play("react-text", tmp_path, steps=60)
    assert max(sum(len(each["content"]) for each in request["messages"]) for request in server.requests) < 3 * 1100
    assert 'Step 1 was click: button "Item 12"' in server.requests[15]["messages"][0]["content"]
    assert "Step 60." in server.requests[-1]["messages"][-1]["content"]


def test_busy_servers_and_useless_answers_are_asked_again(server, tmp_path):
    server.script = [429, 503, "<action>click('99')</action>"]
    [step] = play("react-text", tmp_path, steps=1).steps
    assert (step.action, step.input_tokens, len(server.requests)) == ("click('12')", 200, 4)


def test_a_refusal_is_one_line_without_the_key_and_keeps_the_steps(server, tmp_path):
    server.script = [GOOD, 401]
    with pytest.raises(JamelError, match="401") as raised:
        play("react-text", tmp_path)
    assert KEY not in str(raised.value) and KEY.encode() not in stored(tmp_path)
    assert len(Run(tmp_path).steps) == 1


def test_another_providers_key_is_not_sent(server, tmp_path, monkeypatch):
    monkeypatch.delenv("JAMEL_API_KEY")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    play("react-text", tmp_path, steps=1)
    assert KEY not in server.requests[0]["key"]


def test_a_teachers_reasoning_can_be_learned(server, tmp_path, make_policy):
    run = play("react-text", tmp_path, steps=1)
    lengths = []
    for reasoning in (False, True):
        policy = make_policy("qwen2", decoding="free", reasoning=reasoning)
        [sample] = run_samples(policy, run)
        lengths.append(policy.score([sample.prepared], [sample.decision]).lengths.item())
    targets = ["<action>click('12')</action>", GOOD.replace("<notes>tried 12</notes>", "")]
    assert lengths == [len(ids) for ids in policy.prompter.tokens(targets)]


@pytest.mark.parametrize("agent", ["react-text", "react-vision", "window"])
def test_a_local_model_always_ends_on_a_valid_action(standin, tmp_path, monkeypatch, agent):
    monkeypatch.setenv("JAMEL_MODEL", standin("qwen2_5_vl"))
    monkeypatch.setenv("JAMEL_REPLY_TOKENS", "4")
    monkeypatch.setenv("JAMEL_CONTEXT_TOKENS", "1024")
    steps = play(agent, tmp_path, steps=7, targets=["train-0", "train-1"]).steps
    assert len(steps) == 14 and all(step.valid for step in steps)
    assert steps[0].input_tokens < steps[4].input_tokens and max(step.input_tokens for step in steps) <= 1024


def test_react_vision_needs_a_model_that_sees(standin, tmp_path, monkeypatch):
    monkeypatch.setenv("JAMEL_MODEL", standin("qwen2"))
    with pytest.raises(JamelError, match="cannot see"):
        play("react-vision", tmp_path)
