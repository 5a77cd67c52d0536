"""Joins worlds, agents and timing: plays tapes, and spreads runs over workers."""
