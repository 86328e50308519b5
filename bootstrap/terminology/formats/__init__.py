"""One module for each format of terminology. Each has a function `read`, which returns `ConceptRecord`s."""
