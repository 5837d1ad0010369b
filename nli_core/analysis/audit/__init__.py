"""The ways in which a run's scores can mislead."""
