import pytest
from gymnasium.utils.env_checker import check_env

from jamel_workbench.envs.maps.world import MapWorld
from jamel_workbench.records.errors import JamelError
from jamel_workbench.rollout.explore import explore
from jamel_workbench.rollout.survey import survey
from jamel_workbench.store.reader import Run, find_runs
from jamel_workbench.training.explorer import train_explorer

APP = """<!doctype html>
<button id="menu">Menu</button> <button id="small">Small</button> <button id="twin">Twin</button>
<div id="items" hidden><button id="big">Big</button></div>
<script>
  function shared() {}
  function a() {} function b() {} function c() {} function d() {} function e() {} function f() {}
  menu.onclick = () => items.toggleAttribute("hidden");
  small.onclick = twin.onclick = () => shared();
  big.onclick = () => [a(), b(), c(), d(), e(), f()];
</script>"""


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    page = tmp_path_factory.mktemp("app") / "index.html"
    page.write_text(APP)
    return page


@pytest.fixture(scope="module")
def maps(app, tmp_path_factory):
    folder = tmp_path_factory.mktemp("maps")
    survey([app], steps=40, maps=folder)
    return folder


@pytest.fixture
def env(maps):
    world = MapWorld(maps)
    env = world.open(world.tasks("train")[0])
    env.reset(seed=0)
    return env


def clicks(env):
    return {
        slot.name: (i, use.action) for i, (slot, use) in enumerate(env.observation.choices) if use.manner == "click"
    }


def test_a_map_pays_as_the_browser_does_under_any_history(env):
    gains = [env.step(clicks(env)[name][1])[4]["outcome"].gained.functions for name in ("Twin", "Small", "Menu", "Big")]
    assert gains == [2, 0, 1, 7]


def test_the_teacher_sees_behind_a_menu_and_knows_what_is_spent(env):
    def worth(name):
        return env.advice()[clicks(env)[name][0]]

    assert worth("Menu") > worth("Small") == worth("Twin") > 0
    env.step(clicks(env)["Small"][1])
    assert worth("Twin") == 0


def test_a_map_passes_gymnasiums_checker(env):
    check_env(env, skip_render_check=True)


def test_a_finished_survey_is_not_done_again(app, maps):
    before = find_runs(maps)
    survey([app], steps=40, maps=maps)
    assert find_runs(maps) == before


def test_an_agent_trained_on_a_map_runs_in_the_browser(app, maps, tmp_path):
    options = {"maps": maps, "rounds": 2, "episodes": 1, "long_steps": 10, "updates": 15, "batch_size": 8}
    train_explorer(tmp_path / "agent", **options)
    assert Run(tmp_path / "agent/rounds/2-student").info.agent == "student"
    assert explore(app, tmp_path / "agent", steps=10, out=tmp_path / "run").gained.functions == 10
    with pytest.raises(JamelError, match="--resume"):
        train_explorer(tmp_path / "agent", **options)
    assert train_explorer(tmp_path / "agent", resume=True, **options).status == "done"


def test_no_maps_names_the_command(tmp_path):
    with pytest.raises(JamelError, match="jamel map"):
        MapWorld(tmp_path)
