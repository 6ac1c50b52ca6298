# guarded.py
from plexa_ros import RulesBrain, Space
from plexa_ros.examples.cartpole import Cartpole


def upright(intent, state):
    return abs(state["cartpole"]["pole_angle"]) < 0.2 or "the pole leans"


def halve(intent):
    if intent.tool == "move_to":
        return {"parameters": {"position": intent.parameters["position"] / 2}}
    return True


space = Space("guarded")
space.add_body(Cartpole())
space.set_brain(RulesBrain([{"tool": "cartpole.move_to", "parameters": {"position": 1}}]))
space.add_safety_rule(upright)
space.add_approval_hook(halve, timeout_s=10)
space.on("result", lambda result: (print(result.intent.parameters), space.stop()))
space.run()
