"""R's .rds and .RData files. They are parsed as data; no R code is evaluated."""
