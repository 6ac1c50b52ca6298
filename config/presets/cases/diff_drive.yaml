# These cases test the rules of both base presets. Copy the file with your preset, and run
# `plexa test` on it whenever you change a rule, a zone or a limit.
config: [../diff_drive.yaml, ../diff_drive_stamped.yaml]

state:  # Each case starts from this: the base is at the origin, and has room all around.
  base:
    pose: {x: 0, y: 0, yaw: 0}
    front_m: 3
    clear_m: {front: 3, left: 3, back: 3, right: 3}

cases:
  - name: full speed in the open
    tool: base.drive
    parameters: {speed: 0.2, seconds: 5}
    expect: allowed
  - name: faster than the tool allows
    tool: base.drive
    parameters: {speed: 0.3, seconds: 1}
    expect: refused
    by: parameters.speed

  - name: out through the fence
    state: {base: {pose: {x: 4.5, y: 3, yaw: 0}}}
    tool: base.drive
    parameters: {speed: 0.2, seconds: 5}
    expect: refused
    by: geofence
  - name: back in from outside the fence
    state: {base: {pose: {x: 5.5, y: 3, yaw: 3.14}}}
    tool: base.drive
    parameters: {speed: 0.2, seconds: 5}
    expect: allowed
  - name: no drive without fresh odometry
    stale: [base.pose]
    tool: base.drive
    parameters: {speed: 0.1, seconds: 1}
    expect: refused
    by: geofence
    unknown: state.base.pose is stale

  - name: fast into the slow zone
    state: {base: {pose: {x: 1.5, y: 0, yaw: 0}}}
    tool: base.drive
    parameters: {speed: 0.2, seconds: 5}
    expect: refused
    by: speed_limit
  - name: slowly through the slow zone
    state: {base: {pose: {x: 2.5, y: 0, yaw: 0}}}
    tool: base.drive
    parameters: {speed: 0.1, seconds: 5}
    expect: allowed

  - name: forward at a wall
    state: {base: {front_m: 0.3}}
    tool: base.drive
    parameters: {speed: 0.1, seconds: 1}
    expect: refused
    by: base.drive.require
  - name: backing away from a wall
    state: {base: {front_m: 0.3}}
    tool: base.drive
    parameters: {speed: -0.1, seconds: 1}
    expect: allowed
  - name: turning away from a wall
    state: {base: {front_m: 0.3}}
    tool: base.turn
    parameters: {rate: 0.5, seconds: 2}
    expect: allowed
  - name: backing up where the laser cannot see
    state: {base: {clear_m: {front: 3, left: 3, back: null, right: 3}}}
    tool: base.drive
    parameters: {speed: -0.1, seconds: 1}
    expect: refused
    by: base.drive.require
    unknown: state.base.clear_m.back is null
