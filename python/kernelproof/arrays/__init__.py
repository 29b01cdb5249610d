"""Where arrays lie in memory, and the containers that hold them."""
