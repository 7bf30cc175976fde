import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gmdhgen.data.folds import stratified_folds

labels = st.lists(st.integers(0, 3), min_size=6, max_size=80).map(np.array)


@given(labels, st.integers(2, 6), st.booleans())
def test_every_fold_gets_its_share_of_every_class(y, parts, as_groups):
    folds = stratified_folds(y, parts, 0, np.arange(len(y)) if as_groups else None)
    assert sorted(np.concatenate(folds)) == list(range(len(y)))
    counts = np.array([np.bincount(y[held], minlength=4) for held in folds])
    assert np.ptp(counts, axis=0).max() <= 1 and np.ptp(counts.sum(axis=1)) <= 1


def test_the_seed_decides_the_folds():
    y = np.arange(60) % 3
    first, again, other = (stratified_folds(y, 5, seed)[0].tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_groups_stay_whole_and_the_faulty_ones_are_shared_out():
    groups = np.repeat(np.arange(20) * 7, 10)
    y = ((groups < 35) & (np.arange(200) % 10 < 2)).astype(int)
    for seed in range(5):
        folds = stratified_folds(y, 5, seed, groups)
        assert [(len(h), len(set(groups[h])), y[h].sum()) for h in folds] == [(40, 4, 2)] * 5
