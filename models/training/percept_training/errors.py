"""The error that a recipe reports to its user, without a traceback."""


class DatasetError(Exception):
    """Names the file at fault and the cause."""
