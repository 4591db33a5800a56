"""The parts of `bench/run.py`, which times tabcall beside other ways to run the same model."""
