"""How much GPU memory a workload needs, and which cards its software runs on."""
