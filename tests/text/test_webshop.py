import json

import pytest
from text_data import REAL_DATA, expert_success, make_webshop, needs_real_data, play

from jamel_workbench.envs.contract import SPLITS
from jamel_workbench.envs.webshop.catalog import Product, type_match
from jamel_workbench.envs.webshop.world import WebShop
from jamel_workbench.records.errors import JamelError

RED_LARGE_OAK_LAMP = "A0/1"
OPEN = ["search[oak lamp]", "click[a0]"]


@pytest.fixture
def shop(tmp_path):
    return WebShop(make_webshop(tmp_path))


def visit(shop, actions):
    return play(shop, shop.task(RED_LARGE_OAK_LAMP), actions)


def test_goals_and_splits(shop):
    assert len(shop.goals) == 15 * 4 + 15
    assert shop.goals["A0/3"].text.startswith("Find me oak lamps for the home with color: blue | green, and size: l")
    assert all(0 < goal.cap - goal.product.price <= 40 for goal in shop.goals.values())
    assert sum(len({task.family for task in shop.tasks(split)}) for split in SPLITS) == 30


def test_pages(shop):
    actions = ["search[oak home]", "click[Next >]", "click[< prev]", "click[A0]", "click[red]", "click[features]"]
    steps = visit(shop, [*actions, "click[< prev]", "click[< prev]", "click[back to search]"])
    pages = [step.after for step in steps]
    assert [page.place for page in pages] == [*["results"] * 3, *["item"] * 2, "features", "item", "results", "search"]
    assert pages[1].text.startswith("Back to Search [SEP] Page 2 (Total results: 30) [SEP] < Prev [SEP] Next >")
    assert pages[5].text == "Back to Search [SEP] < Prev [SEP] Solid oak"
    assert pages[0] == pages[2] == pages[7]
    assert pages[4] == pages[6] != pages[3]


@pytest.mark.parametrize("action", ["", "click[buy now]", "click[red]", "click[a29]", "search[ ]", "buy", "click[]"])
def test_an_invalid_action_changes_nothing(shop, action):
    step = visit(shop, ["search[oak]", action])[-1]
    assert not step.outcome.valid
    assert step.after == step.before


@pytest.mark.parametrize(
    ("clicks", "score", "mode"),
    [
        (["a0", "red", "l"], 1, None),
        (["a0", "red"], 3 / 4, "missing_attribute_selection"),
        (["a0", "red", "s"], 3 / 4, "wrong_attribute_selection"),
        (["a0"], 2 / 4, "premature_purchase"),
        (["a1"], 2 / 4, "wrong_product_selection"),
        (["a10", "red", "l"], 2 / 4, "price_constraint_violation"),
    ],
)
def test_scores_and_failure_modes(shop, clicks, score, mode):
    actions = ["search[oak lamp]", *(f"click[{name}]" for name in clicks), "click[buy now]"]
    steps = visit(shop, actions)
    assert (steps[-1].outcome.reward, steps[-1].outcome.success) == (score == 1, score == 1)
    assert visit(WebShop(shop.folder.parent, graded=True), actions)[-1].outcome.reward == score
    assert mode is None or shop.diagnose(steps).mode == mode


@pytest.mark.parametrize(
    ("actions", "mode"),
    [
        (["search[zebra]"], "irrelevant_query"),
        (OPEN, "premature_termination"),
        (["search[home]", "click[next >]"], "excessive_browsing"),
        (["search[home]", "click[basket]"], "navigation_error"),
    ],
)
def test_failure_modes_without_a_purchase(shop, actions, mode):
    assert shop.diagnose(visit(shop, actions)).mode == mode


def test_type_match():
    def product(name, query="", category="a"):
        return Product(asin="B", name=name, query=query, product_category=category)

    wanted = product("alpha beta gamma delta epsilon zeta", "mugs", "Home › Kitchen › Mugs")
    others = [product("omega", "mugs"), product("alpha"), product("alpha", "Mugs"), product("alpha beta")]
    others.append(product("alpha", category="Home › Kitchen"))
    assert [type_match(other, wanted) for other in others] == [0, 0.5, 1, 1, 1]
    assert type_match(product("aa"), product(" ".join(letter * 2 for letter in "abcefghijkn"))) == 0.1


def test_human_goals(shop):
    human = WebShop(shop.folder.parent, goals="human")
    assert play(human, human.task("A0/0"), [*OPEN, "click[red]", "click[buy now]"])[-1].outcome.success


def test_a_malformed_product_names_its_line(shop):
    path = shop.folder / "items_shuffle_1000.json"
    records = json.loads(path.read_text())
    del records[2]["name"]
    path.write_text("[\n" + ",\n".join(map(json.dumps, records)) + "]")
    with pytest.raises(JamelError, match=r"items_shuffle_1000.json, line 4: 2.name: Field required"):
        WebShop(shop.folder.parent)


@needs_real_data
def test_the_expert_buys_real_products():
    shop = WebShop(REAL_DATA)
    assert (len(shop.goals), len({goal.product.asin for goal in shop.goals.values()})) == (6910, 415)
    assert expert_success(shop, shop.tasks("test")[::5]) >= 0.9
