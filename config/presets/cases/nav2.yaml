# These cases test the rules of the Nav2 preset. Copy the file with the preset, and run
# `plexa test` on it whenever you change a rule, a zone or a place.
# `plexa test` names `safe_place` as not exercised, since it refuses nothing while every place is safe.
config: ../nav2.yaml

cases:
  - {name: to the dock, tool: nav.go_to, parameters: {place: dock}, expect: allowed}
  - {name: to the door, tool: nav.go_to, parameters: {place: door}, expect: allowed}
  - name: to a place that has no name
    tool: nav.go_to
    parameters: {place: roof}
    expect: refused
    by: parameters.place

  - name: a free point needs an operator
    tool: nav.go_to_pose
    parameters: {x: -3, y: 2}
    expect: held
    by: approval for nav.go_to_pose
  - name: into the keep-out zone
    tool: nav.go_to_pose
    parameters: {x: 5, y: 1}
    expect: refused
    by: keep_out
  - name: too near the keep-out zone
    tool: nav.go_to_pose
    parameters: {x: 3.6, y: 1}
    expect: refused
    by: keep_out
  - name: beyond the fence
    tool: nav.go_to_pose
    parameters: {x: 9, y: 0}
    expect: refused
    by: geofence
