"""The turn, the executor, confirmations, rollback and recovery. `steps.py` is the place to start."""
