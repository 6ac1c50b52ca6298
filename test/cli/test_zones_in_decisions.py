from test.cli.command import plexa
from test.support.plain_body import CART_TOOLS, PlainBody

SITE = "places: {shed: {x: 9, y: 1}}\nzones: {pond: {circle: {x: 0, y: 0, radius: 1}}}\n"


def test_the_rules_brain_reads_zones_and_the_prompt_lists_places(probe, start_space):
    PlainBody(probe, "cart", CART_TOOLS, {"x": 0, "y": 0})
    rule = '{when: "inside(state.cart, zones.pond)", tool: cart.reset}'
    space = start_space(SITE + f"brain: {{provider: rules, rules: [{rule}]}}", bodies=["cart"])

    assert space.result(tool="reset").status == "succeeded"
    assert "shed: x=9, y=1" in plexa("prompt").stdout
