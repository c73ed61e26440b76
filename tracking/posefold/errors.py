class InputError(Exception):
    """A mistake that the user can mend. The message names the file, the cause and the remedy."""
