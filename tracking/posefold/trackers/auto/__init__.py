"""The default tracker: it starts by itself, and fits the whole body to outlines and sparse keypoints."""
