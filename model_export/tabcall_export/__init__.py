"""Turns a checkpoint into a model bundle."""
