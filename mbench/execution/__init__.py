"""Plans, tasks and the executors that run them."""
