"""The visual hull of several cameras' silhouettes, and scores of poses in it."""
