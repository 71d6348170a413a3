"""The turn, the executor, confirmations, rollback and recovery. Start at `steps.py`."""
