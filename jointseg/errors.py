"""The one exception that users are meant to see."""


class JointsegError(ValueError):
    """A mistake in the input or the settings. The message names the cause and the fix."""
