"""One module per command, holding a function of the module's name; host.cli.app.COMMANDS lists them.

A command imports what it works with inside its function, so that `--help` starts fast.
"""
