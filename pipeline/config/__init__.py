"""YAML to typed, checked settings, with line numbers for whatever goes wrong later."""
