"""A loja de exemplo."""
