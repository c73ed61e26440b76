"""Calibration, motion and video files; Sequence and Track."""
