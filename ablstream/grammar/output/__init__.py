"""Write a batch's analyses as lines of JSON or brackets."""
