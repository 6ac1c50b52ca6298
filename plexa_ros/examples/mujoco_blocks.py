"""Three blocks on a table in MuJoCo. Only the camera tells which one has which colour."""

import asyncio
import os
import random
from typing import Any, Literal

from plexa_ros import Body, camera, tool

Place = Literal["left", "middle", "right"]
_PLACES_M = {"left": -0.25, "middle": 0.0, "right": 0.25}
_COLOURS = {"red": "0.9 0.1 0.1 1", "green": "0.1 0.7 0.1 1", "blue": "0.1 0.2 0.9 1"}
_STROKE_M = 0.42
_SPEED_M_S = 0.6
_BLOCK = """
    <body name="{place}" pos="{x} 0 0.06">
      <freejoint/><geom type="box" size="0.06 0.06 0.06" mass="0.1" rgba="{rgba}"/>
    </body>"""
_MODEL = """
<mujoco>
  <option timestep="0.004" integrator="implicitfast"/>
  <visual><headlight ambient="0.5 0.5 0.5"/><quality offsamples="0"/></visual>
  <worldbody>
    <camera name="front" pos="0 -0.7 0.5" xyaxes="1 0 0 0 0.55 0.83"/>
    <geom type="plane" pos="0 0 -0.7" size="9 9 1" rgba="0.4 0.4 0.4 1"/>
    <geom type="box" pos="0 -0.1 -0.02" size="0.45 0.25 0.02" rgba="0.9 0.9 0.9 1"/>
    <body pos="0 -0.2 0.03">
      <joint name="across" type="slide" axis="1 0 0"/>
      <joint name="forward" type="slide" axis="0 1 0"/>
      <geom type="box" size="0.05 0.01 0.02" mass="1" rgba="0.1 0.1 0.1 1"/>
    </body>{blocks}
  </worldbody>
  <actuator>
    <position joint="across" kp="900" kv="60"/>
    <position joint="forward" kp="900" kv="60"/>
  </actuator>
</mujoco>
"""


class Blocks(Body):
    """A table with three blocks in a row, and a pusher."""

    tick_hz = 50

    def __init__(self, seed: int | None = None) -> None:
        os.environ.setdefault("MUJOCO_GL", "egl")  # it draws without a window, and without a GPU
        import mujoco

        colours = random.Random(seed).sample(list(_COLOURS), len(_COLOURS))
        self.colours = dict(zip(_PLACES_M, colours, strict=True))
        blocks = "".join(
            _BLOCK.format(place=place, x=x, rgba=_COLOURS[self.colours[place]])
            for place, x in _PLACES_M.items()
        )
        self._mujoco = mujoco
        self._model = mujoco.MjModel.from_xml_string(_MODEL.format(blocks=blocks))
        self._data = mujoco.MjData(self._model)
        self._target = [0.0, 0.0]

    def on_start(self) -> None:
        # OpenGL ties the renderer to the thread that makes it, which here is the body's own.
        self._renderer = self._mujoco.Renderer(self._model, height=360, width=480)

    def tick(self) -> None:
        data, period_s = self._data, 1 / self.tick_hz
        data.ctrl += (self._target - data.ctrl).clip(-_SPEED_M_S * period_s, _SPEED_M_S * period_s)
        self._mujoco.mj_step(self._model, data, round(period_s / self._model.opt.timestep))
        self.set_state(on_table=[place for place in _PLACES_M if data.body(place).xpos[2] > 0])

    @camera
    def front(self) -> Any:
        """Shows the blocks, from left to right."""
        self._renderer.update_scene(self._data, "front")
        return self._renderer.render()

    @tool(long=True, timeout_s=30)
    async def push(self, place: Place) -> None:
        """Push the block at that place off the table."""
        here, there = self._target[0], _PLACES_M[place]
        for target in [here, 0], [there, 0], [there, _STROKE_M], [there, 0]:
            self._target = target
            while abs(self._data.qpos[:2] - self._target).max() > 0.01:
                await asyncio.sleep(0.02)

    def on_stop(self) -> None:
        self._target = list(self._data.ctrl)

    def on_close(self) -> None:
        self._renderer.close()
