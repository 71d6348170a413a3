"""One module a command. `stalwart --help` loads them all, so each imports its work late."""
