"""Python functions as Stalwart tools."""
