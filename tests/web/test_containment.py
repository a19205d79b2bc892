import time

import pytest

from jamel_workbench.records.errors import JamelError

LEAKS = {
    "link": "location = OTHER",
    "redirect": "location = '/away'",
    "fetched redirect": "fetch('/away')",
    "popup": "window.open(OTHER)",
    "frame": "document.body.append(Object.assign(document.createElement('iframe'), { src: OTHER }))",
    "image": "new Image().src = OTHER",
    "socket": "new WebSocket(OTHER.replace('http', 'ws'))",
    "beacon": "navigator.sendBeacon(OTHER)",
    "worker": "new Worker(window.URL.createObjectURL(new Blob([`fetch('${OTHER}')`])))",
    "parting beacon": "onpagehide = () => navigator.sendBeacon(OTHER); location.reload()",
}
WRITES = {
    "fetch": "fetch('/save?id=1', { method: 'PUT' })",
    "form": "draft.submit()",
    "beacon": "navigator.sendBeacon('/save')",
    "worker": "new Worker(window.URL.createObjectURL(new Blob([`fetch('${origin}/save', { method: 'DELETE' })`])))",
    "socket": "new WebSocket(origin.replace('http', 'ws') + '/save').onopen = (event) => event.target.send('x')",
    "parting beacon": "onpagehide = () => navigator.sendBeacon('/save'); location.reload()",
}


def buttons(scripts):
    return "".join(f'<button onclick="{code}">{name}</button>' for name, code in scripts.items())


def test_nothing_reaches_a_second_origin_until_it_is_allowed(serve, visit):
    other = serve({"/": (200, {"Access-Control-Allow-Origin": "*"}, "<button onclick='there()'>There</button>")})
    html = f"<script>OTHER = '{other.url}/'</script>{buttons(LEAKS)}"
    site = serve({"/": html, "/away": (302, {"Location": other.url}, "")})
    player = visit(site.url)
    for name in LEAKS:
        outcome = player.use(name)
        assert {blocked.flag for blocked in outcome.blocked} == {f"--allow-origin {other.url}"}, name
        assert outcome.reward == 1 and not outcome.findings and player.names == list(LEAKS), name
    assert player.do(f"goto('{other.url}')").blocked
    assert not other.seen
    allowed = visit(site.url, allow_origins=[other.url])
    assert allowed.use("link").reward == 1 and allowed.names == ["There"]


@pytest.mark.parametrize("secure", [False, True])
def test_writes_to_a_live_server_are_held_back_until_they_are_allowed(serve, visit, tmp_path, secure):
    html = f"<form id='draft' method='post' action='/save'></form>{buttons(WRITES)}"
    site = serve({"/": html, "/save": (204, {}, "")}, certificate_folder=tmp_path if secure else None)
    player = visit(site.url)
    for name in WRITES:
        outcome = player.use(name)
        assert [blocked.flag for blocked in outcome.blocked] == ["--allow-writes"], name
        assert outcome.blocked[0].what.endswith(" /save") and not outcome.findings, name
    player.evaluate("onpagehide = () => navigator.sendBeacon('/save')")
    player.do("tab_close()")
    player.evaluate("onpagehide = () => navigator.sendBeacon('/save')")
    player.do("reset()")
    assert not site.writes
    allowed = visit(site.url, allow_writes=True)
    assert not any(allowed.use(name).blocked for name in WRITES)
    for _ in range(300):
        time.sleep(0.1 * (len(site.writes) < len(WRITES)))
    assert sorted(method for method, _ in site.writes) == ["DELETE", "POST", "POST", "POST", "PUT", "WebSocket"]


def test_an_app_that_starts_by_leaving_its_origin_names_the_flag(serve, visit):
    other = serve({})
    with pytest.raises(JamelError, match=f"--allow-origin {other.url}"):
        visit(serve({"/": (302, {"Location": other.url}, "")}).url)
