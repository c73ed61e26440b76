"""The values that pass between the library's parts."""
