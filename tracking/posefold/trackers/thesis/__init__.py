"""The thesis's methods and their baselines: searches of 15-point poses in a hull or a scan."""
