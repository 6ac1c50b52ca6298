"""What a request can do without. A provider offers each feature until its server refuses it."""

SCHEMA = "reply_schema"
PROMPT_CACHE = "prompt_cache"
SYSTEM_ROLE = "system_role"
THINKING_OFF = "thinking_off"
THINKING_LOW = "thinking_low"  # asked for where it cannot be off

# A feature, and how servers word its refusal. The first that matches is given up.
Refusals = tuple[tuple[str, str], ...]

SCHEMA_REFUSAL = (SCHEMA, r"schema|grammar|response_format|output_?config|structured output")
SYSTEM_ROLE_REFUSAL = (SYSTEM_ROLE, r"\bsystem\b|roles must alternate|only user and assistant")
ANY_WORDING = ""  # for the last resort, since servers differ most in how they set thinking
