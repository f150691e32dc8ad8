"""Starting out: files to edit, what is built in, imported maps, and marks for a class."""
