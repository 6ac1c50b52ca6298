# fan.py
from typing import Annotated, Literal

from pydantic import Field

from plexa_ros import Body, Priority, reflex, tool


class Fan(Body):
    """A ceiling fan."""

    name = "fan"
    speed = 0.0
    celsius = 20.0

    @tool
    def spin(self, direction: Literal["left", "right"], speed: Annotated[float, Field(ge=0, le=1)]):
        """Spin the fan."""
        self.speed = speed
        self.set_state(direction=direction, speed=speed)

    @reflex("spin")
    def not_while_hot(self, tool, parameters):
        if self.celsius > 90 and parameters["speed"] > 0:
            return "the motor is too hot"

    def tick(self):
        self.celsius += (20 + 80 * self.speed - self.celsius) / 600
        self.set_state(celsius=round(self.celsius))
        if self.celsius > 90:
            self.emit("overheat", {"celsius": round(self.celsius)}, Priority.CRITICAL)

    def on_stop(self):
        self.speed = 0.0
        self.set_state(speed=0.0)


if __name__ == "__main__":
    Fan().run()
