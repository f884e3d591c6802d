"""Named data sets: the catalog format, downloads and the cache."""
