"""The web platform: teams upload sequences, workers track them, and people review the runs."""
