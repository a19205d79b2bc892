"""gremlins.js, which runs inside the page at up to 100 events a second."""

import asyncio
from pathlib import Path

from peers.page import LivePage

PACKAGE = "gremlins.js@2.2.0"


class GremlinsPage(LivePage):
    """A step is half a second of the horde. If it has left the app, it is put back."""

    def __init__(self, target: str, modules: Path) -> None:
        super().__init__(target)
        library = (modules / "gremlins.js/dist/gremlins.min.js").read_text(encoding="utf-8")
        starter = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
        # It gets a module of its own, or an app's loader would capture it.
        body = f"const module = {{ exports }};\n{library}\n{starter}\nunleashGremlins(module.exports);"
        self._script = f"((exports) => {{ {body} }})({{}})"
        self._unleashed = False

    async def perform(self, action: str) -> str:
        if not self._unleashed:
            await self.page.send("Page.addScriptToEvaluateOnNewDocument", {"source": self._script})
            answer = await self.page.send("Runtime.evaluate", {"expression": self._script})
            if "exceptionDetails" in answer:
                raise RuntimeError(f"gremlins.js did not start: {answer['result'].get('description')}")
            self._unleashed = True
        await asyncio.sleep(0.5)
        if (
            await self.evaluate("document.contentType === 'text/html' && document.scripts.length && origin")
            != self.origin
        ):
            await self.page.send("Page.navigate", {"url": self.url})
        return ""
