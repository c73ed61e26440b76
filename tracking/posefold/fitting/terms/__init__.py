"""The terms of the fit. Each gives residuals, with their derivatives and weights, for a window of frames."""
