from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

from jamel_workbench.envs.web.targets import resolve_target
from jamel_workbench.records.errors import JamelError


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    for name in ("shop/index.html", "project/dist/index.html", "pages/my #1 page.HTML", "notes.txt", "empty/a.txt"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    monkeypatch.chdir(tmp_path)


def first_page(target):
    with target.open() as url, build_opener(ProxyHandler({})).open(url) as response:
        return response.read().decode()


@pytest.mark.parametrize(
    ("text", "page"),
    [("./shop", "shop/index.html"), (Path("shop"), "shop/index.html"), ("pages/my #1 page.HTML",) * 2],
)
def test_local_targets_are_served_and_found_again_from_anywhere(text, page, monkeypatch):
    target = resolve_target(text)
    assert target.served and first_page(target) == page
    monkeypatch.chdir("empty")
    assert resolve_target(target.name) == target == resolve_target(Path(target.name).as_uri())


def test_a_bare_name_is_the_bundled_app_whatever_the_working_directory_holds():
    assert "<title>" in first_page(resolve_target("shop"))


def test_a_url_is_left_as_it_is():
    target = resolve_target(" http://localhost:3000/a?b#c ")
    with target.open() as url:
        assert (url, target.served, target.family) == ("http://localhost:3000/a?b#c", False, "localhost:3000")


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("missing/folder", "There is no file, folder or app"),
        ("", "There is no file, folder or app"),
        ("Jsoneditor", "Did you mean 'jsoneditor'"),
        ("project", r"such as .*dist/index\.html"),
        ("empty", "has no index.html"),
        ("notes.txt", "not an HTML file"),
        ("ftp://localhost/", "Cannot explore"),
        ("http://", "Cannot explore"),
        ("http://localhost:99999", "not a valid URL"),
        ("http://me:hunter2@localhost/", "Leave the user and password out"),
    ],
)
def test_bad_targets_get_one_clear_line(text, advice):
    with pytest.raises(JamelError, match=advice) as raised:
        resolve_target(text)
    assert "\n" not in str(raised.value) and "hunter2" not in str(raised.value)
