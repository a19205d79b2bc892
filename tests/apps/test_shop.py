from jamel_workbench.agents.scripted import RandomAgent
from jamel_workbench.analysis.evaluation import evaluate
from jamel_workbench.envs.catalog import open_world
from jamel_workbench.store.reader import Run

PURCHASE = """View Moth orchid, Add to cart, Offers, Use FERN10, Check out, Continue to delivery, Full name, Email,
Street address, Pay on arrival, Continue to review, I promise, Place order, Track"""


def test_an_order_can_be_placed_with_only_the_actions_on_offer():
    with open_world("web", screenshots=False) as world, world.open(world.task("shop")) as env:
        observation, _ = env.reset(seed=0)
        for name in map(str.strip, PURCHASE.split(",")):
            slots = [slot for slot in observation.slots if slot.name.startswith(name)]
            assert slots, f"No {name} in {observation.text}"
            observation, *_, info = env.step(slots[0].candidates[0].action)
            assert not (info["outcome"].error or info["outcome"].findings or info["outcome"].blocked)
    assert "Order 1001" in observation.text and "€26.50" in observation.text  # €24, less 10%, plus delivery


class Looking(RandomAgent):
    name, needs_screenshots = "looking", True


def test_an_evaluation_takes_screenshots_only_if_an_agent_looks(tmp_path):
    blind, sighted = (
        evaluate("shop", agent, steps=4, out=tmp_path / str(i)) for i, agent in enumerate(["random", Looking()])
    )
    assert [all(step.screenshot for step in Run(each.folders[0]).steps) for each in (blind, sighted)] == [False, True]
    assert blind.agents["random"].gained == sighted.agents["looking"].gained
    assert blind.agents["random"].gained["functions"] > 0
