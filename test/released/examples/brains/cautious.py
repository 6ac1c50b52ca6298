# cautious.py
from plexa_ros import Brain


class Cautious(Brain):
    def __init__(self, reason="All is well."):
        self.reason = reason

    def complete(self, prompt):
        # prompt.system, prompt.examples, prompt.user and prompt.reply_schema are for your model.
        return f'{{"call": {{"wait": {{}}}}, "reason": "{self.reason}"}}'
