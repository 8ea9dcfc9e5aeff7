"""The sparse linear model, against dense arithmetic."""

import numpy as np
import pytest
from scipy import special
from scipy.sparse import csr_array

from ablstream.grammar.intents.linear import STEP, Linear, add_up, softmax

seeds = pytest.mark.parametrize("seed", range(8))


def random_model(rng, features=20, outputs=7):
    dense = rng.integers(-300, 300, (features, outputs)) * (rng.random((features, outputs)) < 0.4)
    table, scales = csr_array(dense), rng.integers(200, size=features, dtype=np.int32)
    return Linear(
        scales, table.indptr.astype(np.int64), table.indices, table.data.astype("i4")
    ), dense


def as_dense(model, outputs):
    shape = len(model.scales), outputs
    return csr_array((model.weights, model.outputs, model.offsets), shape).toarray()


@seeds
def test_sums_are_a_matrix_product(seed):
    rng = np.random.default_rng(seed)
    model, dense = random_model(rng)
    sums = np.full(7, np.nan, np.float32)
    for length in range(12):
        found = rng.integers(20, size=length, dtype=np.int32)
        shrink, scales = add_up(found, model.table, sums), model.scales[found] * STEP
        assert sums == pytest.approx(scales @ dense[found] * STEP, abs=1e-3)
        assert 1 / shrink == pytest.approx(np.linalg.norm(scales), abs=1e-3)


@seeds
@pytest.mark.parametrize("spread", [0.1, 3, 50, 1000])
def test_softmax_of_logits_of_which_one_is_not_negative(seed, spread):
    rng = np.random.default_rng(seed)
    sums = np.append(rng.normal(0, spread, rng.integers(40)), 0).astype(np.float32)
    expected = special.softmax(sums * 0.7)
    softmax(sums, np.float32(0.7))
    assert sums == pytest.approx(expected, abs=1e-3)


@seeds
def test_cutting_and_storing_keep_the_other_weights(seed):
    rng = np.random.default_rng(seed)
    (model, dense), features, outputs = random_model(rng), rng.random(20) < 0.6, rng.random(7) < 0.7
    cut = model.with_features(features).with_outputs(outputs)
    loaded = Linear.from_dict(Linear.rounded(cut.table).to_dict())
    assert loaded.fits(features.sum(), outputs.sum())
    assert (as_dense(loaded, outputs.sum()) == dense[features][:, outputs]).all()
    assert (loaded.scales == model.scales[features]).all()
