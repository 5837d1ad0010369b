"""Tables about features: reasons, contributions, rankings and learner errors."""
