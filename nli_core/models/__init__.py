"""The solver, calibration, the stack and the ensemble."""
