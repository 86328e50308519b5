"""Access to local files and object stores: stored arrays and tables, recognising sensegrow's own files, and locks."""
