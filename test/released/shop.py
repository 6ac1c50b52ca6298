"""The plain node and the model that stored/shop.yaml ran with. Memory knows them as they are."""

from test.support.model_server import call

CART_TOOLS = {
    "push": {
        "description": "Push the cart.",
        "parameters": {"magnitude": {"type": "number", "min": 0, "max": 1, "required": True}},
        "concurrent": True,
    },
    "hold": {"description": "Do nothing.", "parameters": {}, "concurrent": True},
    "reset": {"description": "Start again.", "parameters": {}},
}


def answer(prompt):
    leans_left = "-0." in prompt.partition("angle")[2][:8]
    return call("cart.push", magnitude=0.5) if leans_left else call("cart.hold")
