"""The suffix tree and the prefix tree, their live statistics, and the evidence copied from them."""
