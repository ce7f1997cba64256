# What Hydra composes. It holds no settings: a key that the user leaves out takes its value from the
# preset in model/, or from its dataclass, exactly as it does in Python.
defaults:
  - _self_
  - experiment: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

# jointseg makes the run folders, so that it can refuse to overwrite one.
hydra:
  output_subdir: null
  run:
    dir: .
  sweep:
    subdir: .
