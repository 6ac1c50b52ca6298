# The state does not tell the blocks' colours, so the brain has to look. Give it a task:
#   plexa do "Push the red block off the table."
name: mujoco_blocks

brain:
  provider: ollama
  model: gemma3:4b  # It must be a model that takes images.

journal: {path: ~/.ros/plexa/mujoco_blocks.jsonl}  # `plexa why ID --save .` gives what it saw.

bodies:
  table:
    class: plexa_ros.examples.mujoco_blocks:Blocks
