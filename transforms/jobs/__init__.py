"""The jobs behind the commands: pipelines of the public transforms, and the driver's work between pipelines."""
