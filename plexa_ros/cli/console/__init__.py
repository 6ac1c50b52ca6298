"""The terminal console of `plexa watch`."""
