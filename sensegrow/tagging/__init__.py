"""Tag texts in this process, without Beam."""
