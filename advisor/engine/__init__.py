"""From a need and a picture of a cluster to options, reasons and commands."""
