"""Statistics of a model's probabilities: calibration, abstention and shortlists."""
