"""Resolution, fitting and tuning of pipelines."""
