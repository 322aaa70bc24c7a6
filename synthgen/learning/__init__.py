"""Networks that learn from labels, and the one loop that trains them."""
