"""Words and checks Stalwart's replies."""
