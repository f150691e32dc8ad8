"""One module per command, holding a function of the module's name and the PANEL that lists it in the help.

A command imports what it works with inside its function, so that `--help` starts fast.
"""
