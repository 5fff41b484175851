"""One module for each built-in space, named after it, which defines its PLUGIN."""
