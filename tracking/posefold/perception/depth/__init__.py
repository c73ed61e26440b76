"""What a depth camera shows of the person, and scores of poses on it."""
