"""Languages other than English: their function words, inflections and word boundaries."""
