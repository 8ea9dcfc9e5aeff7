import numpy as np

from ablstream.abl.key_numbers import KeyNumbers


def test_keys_are_numbered_as_a_dict_would():
    rng = np.random.default_rng(5)
    table, expected = KeyNumbers(), {}
    for size in (0, 1, 3, 100, 0, 2000, 2000):
        keys = rng.integers(0, 900, size, np.uint64) << rng.integers(0, 55, size, np.uint64)
        numbers = [expected.setdefault(key, len(expected)) for key in keys.tolist()]
        assert table.number(keys).tolist() == numbers
    assert len(table) == len(expected)
