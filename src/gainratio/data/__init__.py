"""From any table to encoded columns."""
