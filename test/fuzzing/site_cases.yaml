config: site.yaml
bodies:
  lamp:
    stoppable: false
    tools: {dim: {parameters: {level: {type: number, max: 1}, fade: {type: boolean}}}}
state:
  bot: {pose: {x: 0, y: 1, yaw: 0}, full: false}
cases:
  - {name: home, tool: routine.fetch, expect: allowed}
  - name: the kitchen is near the stairs
    tool: routine.patrol
    goal: Patrol.
    expect: held
    by: approval for bot.go
  - name: over the stairs
    state: {bot: {pose: {x: 7.5, y: 1, yaw: 0}}}
    tool: bot.go
    parameters: {place: Küche}
    expect: refused
    by: way
  - name: lost
    stale: [bot.pose]
    tool: bot.go
    parameters: {place: dock}
    expect: refused
    by: way
    unknown: state.bot.pose is stale
  - {name: full, state: {bot: {full: true}}, tool: routine.fetch, expect: refused, by: needs}
  - name: too often
    earlier: [{tool: bot.grab, seconds_ago: 1.5, times: 2}]
    tool: bot.grab
    expect: refused
    by: seldom
  - name: too bright
    tool: lamp.dim
    parameters: {level: 2, fade: true}
    expect: refused
    by: parameters.level
