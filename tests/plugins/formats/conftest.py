from tables import use_temporary_directory  # noqa: F401
