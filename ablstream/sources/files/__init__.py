"""Read and follow files and pipes, and remember positions in them."""
