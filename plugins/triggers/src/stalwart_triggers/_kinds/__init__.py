"""The kinds of trigger that come with the plugin."""
