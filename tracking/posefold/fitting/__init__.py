"""Fitting the jointed body to observations, by Gauss-Newton: a few frames, or a whole recording."""
