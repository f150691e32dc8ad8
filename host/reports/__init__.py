"""Pictures and pages of worlds, runs, validations and studies."""
