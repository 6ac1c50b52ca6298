# room.py
from plexa_ros import RulesBrain, Space
from plexa_ros.examples.light import Light

space = Space("room", brain_interval_ms=500)
space.add_body(Light())
space.set_brain(RulesBrain([{"tool": "light.turn_on"}]))  # or OllamaBrain(model="llama3.2")
space.set_goal("Keep the room lit.")
space.add_safety_rule(lambda intent, state: intent.tool != "toggle" or "say on or off")


def report(result):
    print(result.intent.name, result.status)
    space.stop()


space.on("result", report)
space.run()
