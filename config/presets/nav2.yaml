# This file sends a robot to named places with Nav2's NavigateToPose. It needs nav2_msgs.
name: nav2
# This brain does nothing. To use a model, write {provider: ollama, model: qwen3:4b-instruct},
# and add a `goal` or give it a task with `plexa do`.
brain: {provider: rules, rules: []}

# These are in the map frame, in metres and radians. `plexa places add NAME` adds a place.
places:
  dock: {x: 0, y: 0, yaw: 0}
  door: {x: 2, y: 0.5, yaw: 1.57}
zones:
  fence: {polygon: [[-8, -8], [8, -8], [8, 8], [-8, 8]]}
  keep_out: {polygon: [[4, 0], [6, 0], [6, 2], [4, 2]]}  # or {mask: keepout_mask.yaml}

# These rules check the goal. Nav2 chooses the path, so give it a keep-out filter as well.
safety:
  - {name: geofence, tool: nav.go_to_pose, require: "inside(args, zones.fence)"}
  - {name: keep_out, tool: nav.go_to_pose, require: "distance(args, zones.keep_out) > 0.5"}
  - name: safe_place
    tool: nav.go_to
    require: inside(args.place, zones.fence) and distance(args.place, zones.keep_out) > 0.5

approval:
  - tool: nav.go_to_pose  # An operator must approve any place that is not named above.

bodies:
  nav:
    description: A robot that plans its own way around a map.
    state:
      pose: {tf: {from: map, to: base_link}}
    tools:  # A stop cancels the goal, and Nav2 then brings the base to rest.
      go_to:
        description: Drive to a named place.
        timeout_s: 600
        parameters:
          place: {values: places}
        action:
          name: navigate_to_pose
          type: nav2_msgs/action/NavigateToPose
          goal:
            pose:
              header: {frame_id: map}
              pose:
                position: {x: $place.x, y: $place.y}
                orientation: {yaw: $place.yaw}
      go_to_pose:
        description: Drive to a point on the map.
        timeout_s: 600
        parameters:
          x: {type: number, min: -10, max: 10, description: m}
          y: {type: number, min: -10, max: 10, description: m}
          yaw: {type: number, min: -3.15, max: 3.15, default: 0, description: rad}
        action:
          name: navigate_to_pose
          type: nav2_msgs/action/NavigateToPose
          goal:
            pose:
              header: {frame_id: map}
              pose:
                position: {x: $x, y: $y}
                orientation: {yaw: $yaw}
