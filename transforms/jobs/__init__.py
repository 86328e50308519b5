"""The jobs behind the commands: pipelines made of the public transforms, and what the driver does between them."""
