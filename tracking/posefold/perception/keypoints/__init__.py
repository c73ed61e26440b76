"""Finding people and their keypoints in one camera."""
