"""Windows and splits, the Forecaster protocol, and FiReDiff."""
