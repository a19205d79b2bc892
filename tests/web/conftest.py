from contextlib import ExitStack

import pytest
from livesite import Player, live_site
from sites import write_site

from jamel_workbench.envs.web.world import WebWorld


@pytest.fixture(scope="package")
def world():
    with WebWorld(screenshots=False, hang_seconds=1) as world:
        yield world


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def visit(world, stack):
    """Opens a target, in a world of its own if it has options."""

    def visit(target, **options):
        own = stack.enter_context(WebWorld(**{"screenshots": False} | options)) if options else world
        return Player(stack.enter_context(own.open(own.task(str(target)))))

    return visit


@pytest.fixture
def page(visit, tmp_path):
    """Opens some HTML, with other files beside it."""
    return lambda html, files=None, **options: visit(
        write_site(tmp_path, {"index.html": html} | (files or {})), **options
    )


@pytest.fixture
def serve(stack):
    return lambda pages, **options: stack.enter_context(live_site(pages, **options))
