"""The shipped tasks, one YAML file each."""
