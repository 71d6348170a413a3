"""Colang and spreadsheet rulebooks for Stalwart."""
