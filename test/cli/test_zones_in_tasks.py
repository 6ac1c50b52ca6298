from test.cli.command import plexa
from test.support.plain_body import CART_TOOLS, PlainBody

SITE = "places: {shed: {x: 9, y: 1}}\nzones: {pond: {circle: {x: 0, y: 0, radius: 1}}}\n"


def test_a_task_ends_when_the_robot_is_in_a_zone(probe, start_space):
    PlainBody(probe, "cart", CART_TOOLS, {"x": 0, "y": 0})
    start_space(SITE + "brain: {provider: rules}", bodies=["cart"])

    plexa("do", "Swim.", "--until", "inside(state.cart, zones.pond)")
    misspelt = plexa("do", "Swim.", "--until", "inside(state.cart, zones.pnod)", code=1)
    assert "did you mean 'pond'" in misspelt.stdout + misspelt.stderr
