"""What node agents report: the cards themselves, and what jobs use of them."""
