"""Bombadil, which drives a browser of its own. It cannot share one with our meter, so its trace is played again."""

import asyncio
import json
import os
import platform
import subprocess
import sys
import time
from itertools import pairwise
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from jamel_workbench.envs.web.chromium import find_browser
from jamel_workbench.envs.web.targets import resolve_target
from jamel_workbench.records.errors import JamelError
from peers.page import HEIGHT, WIDTH, LivePage

PACKAGE = "@antithesishq/bombadil@0.7.0"
LAUNCH_SECONDS, MOST_LAUNCHES = 5, 12
KEYS = {
    8: "Backspace",
    9: "Tab",
    13: "Enter",
    27: "Escape",
    37: "ArrowLeft",
    38: "ArrowUp",
    39: "ArrowRight",
    40: "ArrowDown",
}

# Bombadil clicks an element's centre. What lies in a frame or a shadow root is taken on trust.
IS_THERE = """(tag, {x, y}) => {
    const top = document.elementFromPoint(x, y);
    return Boolean(top?.shadowRoot ?? top?.contentWindow) || [...document.getElementsByTagName(tag)].some((element) => {
        const box = element.getBoundingClientRect();
        return Math.hypot(box.x + box.width / 2 - x, box.y + box.height / 2 - y) < 4;
    });
}"""


def run_once(target: str, seconds: float, modules: Path, folder: Path) -> list[dict[str, Any]]:
    """The trace of one run with Bombadil's default actions, at our viewport."""
    processor = "arm64" if platform.machine() == "aarch64" else "x64"
    program = modules / f"@antithesishq/bombadil/binaries/bombadil-linux-{processor}"
    flags = ["--headless", "--no-sandbox", f"--width={WIDTH}", f"--height={HEIGHT}", f"--output-path={folder}"]
    with resolve_target(target).open() as url:
        done = subprocess.run(
            [program, "browser", "test", *flags, f"--time-limit={ceil(seconds) + LAUNCH_SECONDS}s", url],
            env=os.environ | {"CHROME": find_browser()},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            timeout=seconds + 300,
        )
    if done.returncode:  # also when it has found a violation, which does not stop it
        print(f"Bombadil exited with {done.returncode}: {done.stderr.strip()[-200:]}", file=sys.stderr)
    trace = folder / "trace.jsonl"
    return [json.loads(line) for line in trace.read_bytes().splitlines()] if trace.exists() else []


def record_actions(target: str, seconds: float, modules: Path) -> list[str]:
    """What Bombadil does in `seconds`, not counting its launches. If it ends early, it is started again."""
    actions, left = [], seconds
    for _ in range(MOST_LAUNCHES):
        with TemporaryDirectory() as folder:
            trace = run_once(target, left, modules, Path(folder))
        if actions and trace:
            actions.append({"Restart": {}, "seconds": 1})
        for before, after in pairwise(trace):
            action, took = after["action"], (after["timestamp"] - before["timestamp"]) / 1e6
            actions.append(({action: {}} if isinstance(action, str) else action) | {"seconds": took})
            if (left := left - took) <= 0:
                return list(map(json.dumps, actions))
    if not actions:
        raise JamelError(f"Bombadil took no action on {target} in {MOST_LAUNCHES} launches.")
    print(f"Bombadil used only {seconds - left:.0f} s on {target} in {MOST_LAUNCHES} launches.", file=sys.stderr)
    return list(map(json.dumps, actions))


class BombadilPage(LivePage):
    """Plays each action at its recorded pace. A click whose element is not at its point is played, and marked."""

    async def _mouse(self, kind: str, point: dict[str, float], **more: Any) -> None:
        await self.page.send("Input.dispatchMouseEvent", {"type": kind, **point, **more})

    async def _click(self, point: dict[str, float], tag: str, clicks: int) -> str:
        found = await self.evaluate(f"({IS_THERE})({json.dumps(tag)}, {json.dumps(point)})")
        await self._mouse("mouseMoved", point)
        for count in range(1, clicks + 1):
            await self._mouse("mousePressed", point, button="left", clickCount=count)
            await self._mouse("mouseReleased", point, button="left", clickCount=count)
        return "" if found else f"no <{tag}> at the recorded point"

    async def _press(self, key: str, text: str, code: int) -> None:
        event = {"key": key, "windowsVirtualKeyCode": code}
        await self.page.send("Input.dispatchKeyEvent", {"type": "keyDown", "text": text, **event})
        await self.page.send("Input.dispatchKeyEvent", {"type": "keyUp", **event})

    async def _do(self, verb: str, given: dict[str, Any]) -> str:
        match verb:
            case "Click" | "DoubleClick":
                return await self._click(given["point"], given["fingerprint"]["tag"], 1 + (verb == "DoubleClick"))
            case "TypeText":
                for character in given["text"]:
                    await self._press(character, character, 0)
            case "PressKey":
                await self._press(KEYS.get(given["code"], ""), "\r" * (given["code"] == 13), given["code"])
            case "ScrollUp" | "ScrollDown":
                distance = given["distance"] * (1 if verb == "ScrollDown" else -1)
                await self._mouse("mouseWheel", given["origin"], deltaX=0, deltaY=distance)
            case "Back" | "Forward":
                await self.evaluate(f"history.{verb.lower()}()")
            case "Reload":
                await self.load("Page.reload")
            case "Restart":
                await self.page.send("Storage.clearDataForOrigin", {"origin": self.origin, "storageTypes": "all"})
                await self.load("Page.navigate", {"url": self.url})
            case "Wait":
                pass
            case _:
                raise NotImplementedError(f"Bombadil's action {verb} cannot be played.")
        return ""

    async def perform(self, action: str) -> str:
        recorded, began = json.loads(action), time.monotonic()
        seconds = recorded.pop("seconds")
        fault = await self._do(*recorded.popitem())
        await asyncio.sleep(seconds - (time.monotonic() - began))
        return fault
