"""What each command does, one module each, imported only when it is the one asked for."""
