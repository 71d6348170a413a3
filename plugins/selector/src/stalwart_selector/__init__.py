"""Reads turns in English and Brazilian Portuguese with no model."""
