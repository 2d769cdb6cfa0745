"""The commands of C4.5 Release 8."""
