"""fieldwork-plot. Each solver's module has `panels(results)`, which names what there is to draw."""
