"""Tracking view and phase on a torus, from one camera or several uncalibrated ones."""
