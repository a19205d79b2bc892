"""A page in real time under our meter, for tools that cannot run in our environment's paused clock."""

import asyncio
from abc import abstractmethod
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from jamel_workbench.agents.contract import Agent
from jamel_workbench.envs.contract import Env, World
from jamel_workbench.envs.web.cdp import Json, ProtocolError, Session
from jamel_workbench.envs.web.chromium import Chromium, find_browser
from jamel_workbench.envs.web.meter import Meter
from jamel_workbench.envs.web.targets import resolve_target
from jamel_workbench.records.observation import Observation
from jamel_workbench.records.step import Decision, Outcome, Task

WIDTH, HEIGHT = 1280, 720
STARTUP_SECONDS = 5  # what the app runs by itself in this time after loading is not credited; all that follows is
HANG_SECONDS = 30
NOTHING = Observation("", (), state="")


class LivePage(Env):
    """A subclass says what happens in a step. Whatever runs meanwhile is credited to it, the app's timers included."""

    def __init__(self, target: str) -> None:
        super().__init__()
        self.target, self.resources = resolve_target(target), ExitStack()

    @abstractmethod
    async def perform(self, action: str) -> str:
        """Takes one step, and says what went wrong with it, if anything."""

    async def _open(self) -> None:
        root = await self.browser.root()
        proxy = {"proxyServer": self.browser.proxy, "proxyBypassList": f"<-loopback>;{self.origin}"}
        context = await root.send("Target.createBrowserContext", proxy)
        await root.send("Browser.setDownloadBehavior", {"behavior": "deny", **context})
        target = await root.send("Target.createTarget", {"url": "about:blank", **context})
        attached = await root.send("Target.attachToTarget", {**target, "flatten": True})
        self.page = page = Session(root.connection, attached["sessionId"])
        page.on("Page.javascriptDialogOpening", lambda _: page.send("Page.handleJavaScriptDialog", {"accept": True}))
        screen = {"width": WIDTH, "height": HEIGHT, "deviceScaleFactor": 1, "mobile": False}
        await asyncio.gather(
            page.send("Page.enable"),
            page.send("Page.setInterceptFileChooserDialog", {"enabled": True}),
            page.send("Emulation.setDeviceMetricsOverride", screen),
            page.send("Emulation.setFocusEmulationEnabled", {"enabled": True}),
            *self.meter.watch(page)[1],
        )
        await self.load("Page.navigate", {"url": self.url})
        await asyncio.sleep(STARTUP_SECONDS)
        await self._take()

    async def load(self, method: str, params: Json | None = None) -> None:
        loaded = asyncio.Event()
        self.page.handlers["Page.loadEventFired"] = [lambda _: loaded.set()]
        await self.page.send(method, params)
        await loaded.wait()

    async def evaluate(self, expression: str) -> Any:
        answer = await self.page.send("Runtime.evaluate", {"expression": expression, "returnByValue": True})
        return answer["result"].get("value")

    async def _take(self) -> None:
        self.meter.begin_take()
        await self.meter.collect()

    async def _step(self, action: str) -> str:
        try:
            fault = await self.perform(action)
        except ProtocolError as error:  # the page was between two documents
            fault = str(error)
        await self._take()
        return fault

    def start(self) -> tuple[Observation, Outcome]:
        self.url = self.resources.enter_context(self.target.open())
        self.origin = "/".join(self.url.split("/")[:3])
        self.browser, self.meter = Chromium(find_browser()), Meter(origin=self.origin, source_maps=False)
        self.resources.callback(self.browser.close)
        self.meter.paid = False
        self.browser.run(asyncio.wait_for(self._open(), 4 * HANG_SECONDS))
        self.meter.paid = True
        return NOTHING, self.meter.outcome()

    def act(self, action: str) -> tuple[Observation, Outcome]:
        fault = self.browser.run(asyncio.wait_for(self._step(action), HANG_SECONDS))
        return NOTHING, replace(self.meter.outcome(), error=fault, valid=not fault)

    def close(self) -> None:
        self.resources.close()


class OnePage(World):
    """The world of one live page."""

    name, width = "peer", 1

    def __init__(self, page: LivePage) -> None:
        self.page = page

    def tasks(self, split: str) -> list[Task]:
        return [Task(self.page.target.name, self.page.target.family)]

    def open(self, task: Task) -> Env:
        return self.page


class Playback(Agent[Any]):
    """Gives the loop a peer's actions in order, and after them only waits."""

    def __init__(self, name: str, actions: list[str]) -> None:
        self.name, self.actions = name, actions

    def begin(self, rng: Any, world: World, env: Env) -> Any:
        return iter(self.actions)

    def act(self, minds: Any, observations: Any) -> list[Decision]:
        return [Decision(next(mind, "noop()")) for mind in minds]
