"""Loopback stand-ins for the providers' APIs. Each refuses what its provider documents as wrong."""
