"""What gainratio raises and warns with."""


class GainratioError(ValueError):
    """Input that cannot be used. The message is one line, fit to show to the user."""


class GainratioWarning(UserWarning):
    """Something the user should know about how their input was used."""
