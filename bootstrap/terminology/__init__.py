"""Ontologies, thesauri and gazetteers: their files, and the concepts and names that those hold."""
