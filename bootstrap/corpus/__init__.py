"""From paths to documents."""
