"""Seeded attacks on a catalogue, in this process, with stubs for tools."""
