"""The task of `sentences grow`: bootstrap classes of whole texts or pairs."""
