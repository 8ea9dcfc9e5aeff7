"""The experiments of the paper: treebanks, its methods by name, and scores."""
