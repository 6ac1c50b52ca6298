journal: {path: robot.jsonl, max_mb: 50, keep: 4}
