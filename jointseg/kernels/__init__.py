"""Pure functions on tensors. They know no model, and run on the device of their inputs."""
