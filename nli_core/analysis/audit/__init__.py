"""Statistics for the audit, which looks for ways in which a run's scores can mislead."""
