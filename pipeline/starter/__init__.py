"""A first config: a shipped one, or one written for any table."""
