"""The paper's methods of alignment, clustering and selection, its file format, and treebanks."""
