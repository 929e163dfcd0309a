"""The parts of `ingest`: frames first, a flight at a time, and then their context of clock, place and weather."""
