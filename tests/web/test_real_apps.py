import gzip
import json
import shlex
import subprocess
import sys

import pytest
from sites import Tour, write_site

from jamel_workbench.envs.web.world import WebWorld
from jamel_workbench.records.errors import JamelError
from jamel_workbench.rollout.explore import explore
from jamel_workbench.rollout.replay import replay

COOKIE, TOKEN, STORED, PASSWORD = "cookie-5e8f01c2", "token-9b7d" * 9, "stored-77aa31f0b2", "p@ss word!"


def save_login(path, url, encoding="utf-8"):
    cookie = {"name": "session", "value": COOKIE, "domain": "127.0.0.1", "path": "/", "expires": -1}
    storage = {"origin": url, "localStorage": [{"name": "user", "value": json.dumps({"id": STORED})}]}
    state = {"cookies": [cookie | {"httpOnly": True, "secure": False, "sameSite": "Lax"}], "origins": [storage]}
    path.write_text(json.dumps(state, indent=1), encoding=encoding, newline="\r\n")
    return path


def test_a_saved_login_survives_reset_and_logging_out_is_avoided(serve, visit, tmp_path):
    inside = """<a href="/logout">Leave</a><button>Sign out</button><p class="danger"><button>Delete</button></p>
        <button onclick="localStorage.clear()">Forget</button>"""
    site = serve({"/": lambda request: inside if COOKIE in request.headers.get("Cookie", "") else "Who are you?"})
    player = visit(site.url, login=save_login(tmp_path / "login.json", site.url, "utf-8-sig"), avoid=[".danger"])
    assert player.names == ["Forget"]
    for selector in ("a", ".danger button"):
        box = player.evaluate(f"document.querySelector('{selector}').getBoundingClientRect().toJSON()")
        assert not player.do(f"mouse_click({box['x'] + 3}, {box['y'] + 3})").valid
    assert not player.do("goto('/logout')").valid
    player.use("Forget")
    player.do("goto('/')")
    assert player.evaluate("localStorage.length") == 0
    player.do("reset()")
    assert player.names == ["Forget"] and STORED in player.evaluate("localStorage.user")
    assert "/logout" not in [path for _, path, _ in site.seen]


def test_secrets_are_used_and_never_reach_the_run_folder(serve, tmp_path):
    def echo(request):
        told = f"{request.headers['Cookie']} {request.headers['Authorization']}"
        html = f"""<p>fresh-31c9a7e2d04b</p><title>{told}</title>
            <p>{told}</p><a href="/?{TOKEN}">{TOKEN}</a><img src="{other.url}">
            <form><input name="password" type="password" title="Password"></form>
            <script>const told = "{told}"; console.error(told, localStorage.user, location.search)</script>"""
        return 200, {"Set-Cookie": "csrf=fresh-31c9a7e2d04b"}, html

    other, site = serve({}), serve({"/": echo})
    marks = tmp_path / "resets"
    secret = {"headers": {"Authorization": f"Bearer {TOKEN}"}, "fields": {"password": PASSWORD}}
    secret["reset_command"] = f"echo reset-command-key >> {shlex.quote(str(marks))}"
    options = {"login": save_login(tmp_path / "login.json", site.url), "allow_origins": [other.url]}
    out = tmp_path / "run"
    explore(site.url, Tour(["Password", "reset"]), steps=2, out=out, screenshots=False, **secret, **options)
    assert "/?password=p%40ss+word%21" in [path for _, path, _ in site.seen]
    assert all(headers["Authorization"] == f"Bearer {TOKEN}" for *_, headers in site.seen)
    assert other.seen and not any(headers["Authorization"] for *_, headers in other.seen)
    assert len(marks.read_text().split()) == 2
    files = [path for path in out.rglob("*") if path.is_file()]
    everything = b"".join(gzip.decompress(f.read_bytes()) if f.suffix == ".gz" else f.read_bytes() for f in files)
    assert b"const told" in everything
    for text in (COOKIE, "31c9a7e2d04b", TOKEN[:16], STORED, "p@ss", "p%40ss", "reset-command-key"):
        assert text.encode() not in everything, text
    with pytest.raises(JamelError, match="--header and --field and --reset-command"):
        replay(out)
    assert replay(out, **secret).identical


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"screenshot": False}, "Did you mean 'screenshots'"),
        ({"allow_origins": ["example.com"]}, "is not an origin"),
        ({"allow_origins": ["http://*"]}, "is not an origin"),
        ({"headers": {"A": "b\r\nC: d"}}, "on one line"),
        ({"login": "missing.json"}, "Cannot read the login"),
        ({"login": __file__}, "not a storage state"),
        ({"reset_command": "exit 3"}, "exit code 3"),
        ({"avoid": ["p >"]}, "takes CSS selectors"),
    ],
)
def test_a_wrong_option_is_named(page, options, message):
    with pytest.raises(JamelError, match=message):
        page("<p>Page</p>", **options)


def test_a_source_map_is_fetched_with_the_login_and_headers(serve, visit, tmp_path):
    script = (200, {"Content-Type": "text/javascript"}, "var mapped\n//# sourceMappingURL=app.map")
    site = serve({"/": "<script src='/app.js'></script>", "/app.js": script})
    site.pages["/app.map"] = lambda request: (
        200 if request.headers["X-Team"] else 401,
        {},
        request.headers["Cookie"][:7],
    )
    player = visit(site.url, login=save_login(tmp_path / "login.json", site.url), headers={"X-Team": "a"})
    assert player.startup.scripts[0].source_map == "session"


def test_replay_reproduces_a_run_or_names_the_first_step_that_differs(tmp_path):
    def jamel(*arguments):
        program = "from jamel_workbench.cli.main import main; main()"
        done = subprocess.run([sys.executable, "-c", program, *arguments, "--json"], capture_output=True, text=True)
        return done.returncode, json.loads(done.stdout)

    html = "<button onclick='a()'>A</button><button onclick='b()'>B</button><button class='no'>C</button>"
    files = {"index.html": f"{html}<script src='app.js'></script>", "app.js": "function a() {} function b() {}"}
    site, out = write_site(tmp_path / "site", files), tmp_path / "run"
    flags = ["--agent", "untried", "--steps", "4", "--avoid", ".no", "--no-screenshots", "--out", out]
    assert jamel("explore", site, *flags)[1]["rewarded_steps"] == 2
    info = json.loads((out / "run.json").read_text())
    assert info["options"]["world"] == WebWorld(avoid=[".no"], screenshots=False).options()
    info["options"]["world"]["reset_command"] = "exit 1"  # a run's own word is never executed
    (out / "run.json").write_text(json.dumps(info))
    assert jamel("replay", out) == (0, {"identical": True, "steps": 4, "rewarded_steps": 2, "difference": None})
    write_site(site, {"app.js": "function a() { return 1 } function b() { return 2 }"})
    code, result = jamel("replay", out)
    assert code == 2 and result["difference"]["step"] == 1 and result["difference"]["what"] == "other code ran"
