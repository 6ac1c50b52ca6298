from test.support.model_server import WAIT, call
from test.support.space_files import asking

SIGNATURE = "store.open_237(seconds?: number 0..5)"


def test_a_tool_beyond_the_budget_is_looked_up_and_called(start_space, make_body, model):
    seconds = {"seconds": {"min": 0, "max": 5}}
    tools = {
        f"open_{n}": {"description": "Open a locker.", "parameters": seconds} for n in range(250)
    }
    tools["open_237"]["description"] = "Let the cat out."
    store = make_body("store", tools)

    def reply(prompt):
        if "meow" not in prompt:
            return WAIT
        if SIGNATURE in prompt:
            return call("store.open_237", seconds=2)
        return '{"call": {"look_up": {"query": "cat"}}}'

    model.default = reply
    space = start_space(asking(model), bodies=["store"])
    assert "open_237" not in space.prompt()

    store.emit("meow")

    space.result(tool="open_237")
    assert store.called == [("open_237", {"seconds": 2})]
    assert "250 tools do not fit token_budget" in space.process.output
