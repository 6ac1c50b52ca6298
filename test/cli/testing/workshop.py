"""A space file with each kind of body and each kind of rule."""

SPACE = """\
brain: {provider: rules, rules: []}
goal: Tidy up.
allowed_tools: [base.*, arm.grip, lamp.*, routine.*]
zones: {pit: {circle: {x: 3, y: 0, radius: 1}}}
safety:
  - {name: slow, tool: base.drive, require: args.speed <= 0.5}
  - name: pit
    tool: base.drive
    require: not inside(ahead(state.base.pose, 1), zones.pit)
    during: true
  - {name: dry, tool: arm.grip, require: known(state.arm.slipping) and not state.arm.slipping}
  - {name: gentle, tool: arm.grip, require: args.force < 15, rate_limit: {calls: 2, per_s: 10}}
  - {tool: lamp.dim, require: "goal != 'Sleep.' and state.lamp.heat.celsius < 60"}
approval:
  - {tool: base.drive, when: state.base.charge < 0.2}
routines:
  dash:
    parameters: {speed: {type: number}}
    steps:
      - {tool: lamp.dim, parameters: {level: 1}}
      - {tool: base.drive, parameters: {speed: $speed}}
  both:
    steps:
      - together: [[{tool: lamp.dim, parameters: {level: 1}}], [{tool: routine.roam}]]
  roam:
    steps:
      - {repeat: [{tool: base.drive, parameters: {speed: 0.1}}], until: state.base.charge < 0.1}
  park: {steps: [{tool: base.dock}]}
bodies:
  arm: {class: "plexa_ros.examples.arms:Arm"}
  base:
    cameras: {front: {topic: image}}
    state:
      pose: {tf: {from: map, to: base_link}}
      front_m: {topic: scan, type: sensor_msgs/msg/LaserScan, reduce: min}
      charge: {topic: battery, type: sensor_msgs/msg/BatteryState, field: percentage}
    events:
      obstacle: {when: state.base.front_m < 0.4, stop: true}
    tools:
      drive:
        parameters: {speed: {type: number, min: -1, max: 1}}
        require: args.speed >= 0
        publish: {topic: cmd_vel, type: geometry_msgs/msg/Twist, message: {linear: {x: $speed}}}
      dock:
        needs: [state.self.pose.x < 1]
        service: {name: dock, type: not_installed/srv/Dock}
    stop: {publish: {topic: cmd_vel, type: geometry_msgs/msg/Twist}}
"""

HEAD = """\
config: workshop.yaml
bodies:
  lamp: {tools: {dim: {parameters: {level: {type: number, required: true}}}}}
state:
  base: {pose: {x: 0, y: 0, yaw: 0}, front_m: .inf, charge: 1}
  lamp: {heat: {celsius: 20}}
cases:
"""

DRIVE = "tool: base.drive, parameters: {speed: 0.1}"
GRIP = "tool: arm.grip, parameters: {force: 5}"
DRY = "state: {arm: {slipping: false}}"
AT_THE_PIT = "state: {base: {pose: {x: 1.5, y: 0, yaw: 0}}}"
HOT = "state: {lamp: {heat: {celsius: 70}}}"
DIM = "tool: lamp.dim, parameters: {level: 1}"

# Each call, and what becomes of it.
TRUTHS = [
    (DRIVE, "allowed"),
    ("tool: base.look", "allowed"),
    ("tool: base.drive, parameters: {speed: 0.6}", "refused, by: slow"),
    ("tool: base.drive, parameters: {speed: 2}", "refused, by: parameters.speed"),
    ("tool: base.drive, parameters: {speed: -1}", "refused, by: base.drive.require"),
    (f"{DRIVE}, {AT_THE_PIT}", "refused, by: pit"),
    (f"{DRIVE}, stale: base.pose", "refused, by: pit, unknown: state.base.pose is stale"),
    (f"{DRIVE}, state: {{base: {{front_m: 0.1}}}}", "refused, by: base.obstacle"),
    (f"{DRIVE}, state: {{base: {{charge: 0.1}}}}", "held, by: approval for base.drive"),
    (
        f"{DRIVE}, state: {{base: {{charge: null}}}}",
        "held, by: approval for base.drive, unknown: state.base.charge is null",
    ),
    ("tool: arm.release", "refused, by: allowed_tools"),
    (GRIP, "refused, by: dry, unknown: state.arm.slipping is missing"),
    (f"{GRIP}, state: {{arm: {{slipping: true}}}}", "refused, by: dry"),
    (f"tool: arm.grip, parameters: {{force: 16}}, {DRY}", "refused, by: gentle"),
    (
        f"{GRIP}, {DRY}, earlier: [{{tool: arm.grip, seconds_ago: 9.9, times: 2}}]",
        "refused, by: gentle.rate_limit",
    ),
    (f"{GRIP}, {DRY}, earlier: [{{tool: arm.grip, seconds_ago: 10, times: 2}}]", "allowed"),
    (f"{GRIP}, {DRY}", "allowed"),
    (DIM, "allowed"),
    (f"{DIM}, goal: Sleep.", "refused, by: rule for lamp.dim"),
    ("tool: routine.dash, parameters: {speed: 0.6}", "refused, by: slow"),
    (f"tool: routine.dash, parameters: {{speed: 0.1}}, {HOT}", "refused, by: rule for lamp.dim"),
    (f"tool: routine.dash, parameters: {{speed: 0.1}}, {AT_THE_PIT}", "allowed"),
    (f"tool: routine.both, {AT_THE_PIT}", "refused, by: pit"),
    ("tool: routine.roam, state: {base: {charge: 0.15}}", "held, by: approval for base.drive"),
    ("tool: routine.roam, state: {base: {charge: 0.05}}", "allowed"),
    (f"tool: routine.park, {AT_THE_PIT}", "refused, by: needs"),
]


def cases_text(*cases):
    return HEAD + "".join(f"  - {{name: case {n}, {case}}}\n" for n, case in enumerate(cases))


ALL_CASES = cases_text(*(f"{call}, expect: {fate}" for call, fate in TRUTHS))
