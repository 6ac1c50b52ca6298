# A space file with routines, places, zones, a camera, needs and changes.
brain: {provider: rules, rules: []}
global_frame: map
places:
  dock: {x: 0, y: 0, yaw: 1.57}
  Küche: {x: 2.5, y: 1, frame: map}
zones:
  stairs: {polygon: [[4, 0], [6, 0], [6, 2], [4, 2]]}
  pond: {circle: {x: 1, y: -2, radius: 0.5}, frame: map}
  danger: {group: [stairs, pond]}
safety:
  - name: way
    tool: bot.go
    require: not enters(state.bot.pose, args.place, zones.danger)
  - {name: seldom, tool: bot.grab, rate_limit: {calls: 2, per_s: 10}}
approval:
  - {tool: bot.go, when: "distance(args.place, zones.danger) < 1.6"}
routines:
  fetch:
    description: Fetch a thing.
    parameters:
      place: {values: places, default: dock}
    steps:
      - {tool: bot.go, parameters: {place: $place}, retries: 2, retry_after_s: 1}
      - together: [[{tool: bot.grab}], [{tool: bot.look}]]
    on_failure: {tool: bot.look}
  patrol:
    steps:
      - repeat:
          - {wait_until: not state.bot.full, timeout_s: 30}
          - {tool: routine.fetch, parameters: {place: Küche}}
          - {wait_s: 1}
        until: inside(state.bot.pose, zones.stairs)
        times: 3
bodies:
  bot:
    state:
      pose: {tf: {from: map, to: base_link}}
      full: {topic: full, type: std_msgs/msg/Bool, field: data}
    cameras:
      front: {topic: image, always: true, size_px: 256}
    tools:
      go:
        parameters:
          place: {values: places}
        changes: {state.self.pose.x: args.place.x, state.self.pose.y: unknown}
        action: {name: go, type: plexa_ros/action/ExampleRoverGoTo, goal: {x: $place.x}}
      grab:
        needs: [not state.self.full, state.self.pose.x < 3]
        changes: {state.self.full: true}
        reveals: [state.self.pose]
        service: {name: grab, type: std_srvs/srv/Trigger}
        stop: []
