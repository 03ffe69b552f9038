"""fieldwork-scale: strong and weak scaling studies."""
