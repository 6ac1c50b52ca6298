from plexa_ros.core.prompt.aggregator import Aggregator
from plexa_ros.core.settings import Settings
from plexa_ros.core.situation import Catalog, Situation

from .worlds import offer, whole_text

NAV = {"nav": offer(go_to={"parameters": {"place": {"enum": ["jetty"]}}})}


def prompt(**places):
    return Aggregator().build(Situation(catalog=Catalog(NAV, Settings(places=places).site)))


def test_a_place_is_listed_once_and_with_no_more_than_it_needs():
    listed = prompt(jetty={"x": 0, "y": 0}, shed={"x": 2, "y": 0.5}, pit={"x": 1, "y": 1, "yaw": 3})

    assert whole_text(listed).count("jetty") == 1
    assert listed.user.startswith("Places:\nshed: x=2, y=0.5\npit: x=1, y=1, yaw=3\n")


def test_places_that_tools_offer_cost_no_token():
    assert prompt(jetty={"x": 0, "y": 0}).tokens == prompt().tokens
    assert "Places" not in whole_text(prompt())


def test_many_places_keep_to_the_budget_and_say_so():
    crowded = prompt(**{f"shelf_{n}": {"x": n, "y": 1} for n in range(500)})

    assert crowded.tokens <= 2000
    assert f"Places ({500 - crowded.user.count('shelf_')} not shown)" in crowded.user
