"""All that is particular to PyTorch. None of it imports PyTorch unless the user has."""
