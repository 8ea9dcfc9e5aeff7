"""The statistics that the bracket scorer reads, computed from evidence."""
