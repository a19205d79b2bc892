"""What the server gives, and to whom. Every request goes to a server of this file's own."""

import socket

import httpx
import pytest
from synthetic_runs import explored

from jamel_workbench.dashboard.server import Dashboard
from jamel_workbench.records.errors import JamelError
from jamel_workbench.store.reader import Run


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    explored(home / "my runs" / "a & b #1", steps=2)
    explored(home / "beside", steps=2)
    (home / "secret.jpg").write_text("private")
    (home / "my runs" / "link").symlink_to(home / "beside")
    (home / "my runs" / "a & b #1" / "screens" / "link.jpg").symlink_to(home / "secret.jpg")
    return home


@pytest.fixture(scope="module")
def dashboard(home):
    with Dashboard(home / "my runs", port=0) as dashboard:
        yield dashboard


def get(dashboard, path="", **options):
    return httpx.get(dashboard.url + path, trust_env=False, **options)


def test_it_listens_on_loopback_and_forbids_outside_loads(dashboard):
    assert dashboard.url.startswith("http://127.0.0.1:")
    assert get(dashboard).headers["content-security-policy"].startswith("default-src 'self'")
    assert get(dashboard, "config").json()["analytics_enabled"] is False


def test_screenshots_are_served_from_any_folder(dashboard, home):
    run = Run(home / "my runs" / "a & b #1")
    name = run.steps[0].screenshot
    assert get(dashboard, "screen", params={"run": "a & b #1", "name": name}).content == run.screenshot(name)


def test_nothing_else_is_served(dashboard, home):
    shot = Run(home / "beside").steps[0].screenshot
    asked = [
        ("../beside", shot),
        (str(home / "beside"), shot),
        ("link", shot),
        ("a & b #1", "link.jpg"),
        ("a & b #1", "../../../secret.jpg"),
        ("a & b #1", "../run.json"),
        ("a\0", shot),
        ("a" * 5000, shot),
    ]
    for run, name in asked:
        assert get(dashboard, "screen", params={"run": run, "name": name}).status_code == 404, (run, name)
    for path in (f"gradio_api/file={home / 'secret.jpg'}", "workbench/%2e%2e/server.py"):
        assert get(dashboard, path).status_code == 404
    assert list(dashboard.shelf.entries) == ["a & b #1"]
    with pytest.raises(JamelError, match="no run"):
        dashboard.shelf.entry("../beside")


@pytest.mark.parametrize("headers", [{"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}, {"Host": "other.test"}])
def test_other_pages_are_refused(dashboard, headers):
    assert get(dashboard, "config", headers=headers).status_code == 403


def test_a_password_covers_everything(home):
    shot = Run(home / "beside").steps[0].screenshot
    with Dashboard(home / "beside", port=0, password="pä:ss") as locked:
        for path in ("", "config", f"screen?run=.&name={shot}"):
            assert get(locked, path).status_code == 401
            assert get(locked, path, auth=("me", "wrong")).status_code == 401
            assert get(locked, path, headers={"Authorization": "Basic ?"}).status_code == 401
            assert get(locked, path, auth=("me", "pä:ss")).status_code == 200


@pytest.mark.parametrize("host", ["0.0.0.0", "::", ""])
def test_other_addresses_need_a_password(home, host, monkeypatch):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("It listened."))
    with pytest.raises(JamelError, match="JAMEL_PASSWORD"):
        Dashboard(home, port=0, host=host)


def test_a_taken_port_is_refused_only_if_it_was_asked_for(dashboard, home, monkeypatch):
    taken = httpx.URL(dashboard.url).port
    with pytest.raises(JamelError, match="another --port"):
        Dashboard(home, port=taken)
    monkeypatch.setenv("JAMEL_PORT", str(taken))
    with Dashboard(home) as second:
        assert second.url != dashboard.url and get(second).status_code == 200


def test_a_missing_folder_is_named(home):
    with pytest.raises(JamelError, match="no folder"):
        Dashboard(home / "nowhere")
