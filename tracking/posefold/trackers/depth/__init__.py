"""`auto` on one depth camera."""
