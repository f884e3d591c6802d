"""Loading and auditing of data sets."""
