"""The `gainratio` command."""
