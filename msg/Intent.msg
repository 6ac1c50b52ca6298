# A proposal and the gate's verdict on it, on plexa/intents.
string SOURCE_BRAIN="brain"
string SOURCE_MEMORY="memory"
string SOURCE_OPERATOR="operator"
string SOURCE_MCP="mcp"
string SOURCE_BODY="body"

string DISPATCHED="dispatched"
string REJECTED="rejected"
string AWAITING_APPROVAL="awaiting_approval"
string DRY_RUN="dry_run"
string WAIT="wait"
string FINISHED="finished"
string GAVE_UP="gave_up"
string CANCELLING="cancelling"

string INVALID_INTENT="invalid_intent"
string MISSING_TARGET_BODY="missing_target_body"
string MISSING_TOOL="missing_tool"
string UNKNOWN_BODY="unknown_body"
string UNKNOWN_TOOL="unknown_tool"
string TOOL_NOT_ALLOWED="tool_not_allowed"
string INVALID_PARAMETERS="invalid_parameters"
string SAFETY_BLOCKED="safety_blocked"
string APPROVAL_REJECTED="approval_rejected"
string APPROVAL_EXPIRED="approval_expired"
string RATE_LIMITED="rate_limited"
string BODY_BUSY="body_busy"
string BODY_UNAVAILABLE="body_unavailable"
string STALE="stale"
string STOPPED="stopped"

std_msgs/Header header
string id
string source
string target_body
string tool
string parameters_json
string verdict
string reason     # set when the verdict is "rejected"
string detail     # the gate's explanation, or why memory matched
string rationale  # the proposer's own words
