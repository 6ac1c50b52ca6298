"""The prompt of `plexa chat`."""
