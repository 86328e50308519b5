"""Access to local files and object stores: bundles of arrays, table parts, file ownership and locks."""
