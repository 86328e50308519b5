"""An abbreviation means what its document spells out."""
