from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import pytest

from jamel_workbench.envs.web.server import serve


@pytest.fixture
def site(tmp_path):
    folder = tmp_path / "site"
    for name in ("index.html", "docs/index.html", "app.mjs", "a b é.js", "x.wasm", "bare/x.css", ".env", ".git/HEAD"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name, encoding="utf-8")
    (folder / "empty.js").touch()
    (tmp_path / "beside.txt").write_text("private")
    (folder / "out.txt").symlink_to(tmp_path / "beside.txt")
    (folder / "in.js").symlink_to(folder / "app.mjs")
    (folder / "loop").symlink_to(folder / "loop")
    return folder


def connect(origin):
    return closing(HTTPConnection(origin.removeprefix("http://"), timeout=30))


def ask(origin, path, method="GET", **headers):
    with connect(origin) as connection:
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        return response.status, response.headers, response.read().decode()


@pytest.mark.parametrize(
    ("path", "kind", "body"),
    [
        ("/", "text/html", "index.html"),
        ("/docs/?page=2", "text/html", "docs/index.html"),
        ("/app.mjs?v=1", "text/javascript", "app.mjs"),
        ("/a%20b%20%C3%A9.js", "text/javascript", "a b é.js"),
        ("/x.wasm", "application/wasm", "x.wasm"),
        ("/in.js", "text/javascript", "app.mjs"),
        ("/empty.js", "text/javascript", ""),
    ],
)
def test_files_have_their_types(site, path, kind, body):
    with serve(site) as origin:
        status, headers, text = ask(origin, path)
    assert (status, headers["Content-Type"], text) == (200, kind, body)


@pytest.mark.parametrize(
    "path",
    ["/../beside.txt", "/%2e%2e/beside.txt", "/out.txt", "/.env", "/.git/HEAD", "/bare/", "/loop", "/%00", "/no"],
)
def test_nothing_outside_or_hidden_is_served(site, path):
    with serve(site) as origin:
        assert ask(origin, path)[0] == 404


def test_folders_redirect_and_writes_and_other_hosts_are_refused(site):
    with serve(site) as origin:
        assert ask(origin, "/docs?a=1")[1]["Location"] == "/docs/?a=1"
        assert ask(origin, "/", "POST")[0] == 405
        assert ask(origin, "/", Host="shop.example")[0] == 403
        assert ask(origin, "/app.mjs", "HEAD")[1]["Content-Length"] == "7"


def test_parallel_requests_are_answered_and_leaving_closes_kept_connections(site):
    with serve(site) as origin, ThreadPoolExecutor(8) as pool:
        assert {answer[2] for answer in pool.map(ask, [origin] * 40, ["/app.mjs"] * 40)} == {"app.mjs"}
        kept = connect(origin).thing
        for _ in range(2):
            kept.request("GET", "/")
            assert kept.getresponse().read() == b"index.html"
    with closing(kept):
        assert kept.sock.recv(1) == b""
