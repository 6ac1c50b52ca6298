"""The words in a stop's request and reply that carry a meaning."""

EMERGENCY_STOP = "emergency stop"  # begins a reason: other clients' goals are cancelled too
SHUTTING_DOWN = "shutting down"  # ends a reason
NO_WAY_TO_STOP = "no way to stop"  # begins the message of a body that has done all that it can


def stop_summary(unconfirmed: dict[str, str], unstoppable: list[str]) -> list[str]:
    """Sentences that name each body that may still move. `unconfirmed` has the causes."""
    causes = [f"{body} ({why})" if why else body for body, why in unconfirmed.items()]
    groups = {"Did not confirm": causes, "No way to stop": unstoppable}
    return [f"{label}: {', '.join(bodies)}" for label, bodies in groups.items() if bodies]
