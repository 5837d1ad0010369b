"""The parts of the Data page: uploads, what was understood of them, and the jobs they start."""
