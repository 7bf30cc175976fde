"""The grow search's settings."""

import types

K = types.SimpleNamespace(
    n1=300,
    n2=5,
    tol=2e-3,
    visible=6,
    most1=4000,
    window=6,
    pol=20,
    alpha=3,
    gamma=1,
    beta=4,
    dof=1.5,
    s1=2,
    s2=4,
    race=8,
    keep=3,
    marg=0.7,
    quota={},
    fat=2.0,
    patience=14,
    work=1.0,
    minslope=0.02,
)
