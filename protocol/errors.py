"""The errors that users see. Each message names the cause and the way out."""


class EthobotError(Exception):
    """The root of every error that ethobot raises on purpose."""


class InputError(EthobotError):
    """A file, name or option is wrong, and nothing was changed. Commands exit with 2."""


class JobError(EthobotError):
    """The input was fine but the job failed. Commands exit with 1."""
