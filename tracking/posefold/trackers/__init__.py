"""Search stages, and the methods made of them."""
