"""The errors a user can cause. Each message names the cause and, where there is one, the remedy."""


class RssError(Exception):
    """Base of every expected failure."""

    exit_status = 1


class DataError(RssError):
    """The data or a file is at fault."""


class UsageError(RssError):
    """An option is wrong, whatever the data."""

    exit_status = 2


class StrictError(RssError):
    """The work was done, but it carries a warning and `strict` was asked for."""

    exit_status = 3
