# A robot in a PyRoboSim house, which waits for your orders. It needs the extra `house`.
#   plexa chat     then, for example: Bring the soda to the desk.
name: house

# For another model, add words such as brain:=openai model:=NAME base_url:=URL to the command.
brain:
  provider: ollama

safety:
  - name: no_food_in_the_bin
    tool: robot.place
    require: args.location not in ['bin', 'dumpster'] or state.robot.holding == 'waste'

bodies:
  robot: {class: "plexa_ros.examples.house.demo:PicturedRobot"}
