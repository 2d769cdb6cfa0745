"""What each command does, imported only when it is asked for."""
