"""What can be told about a set of cameras as a whole."""
