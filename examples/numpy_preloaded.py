"""A NumPy program that knows nothing of FLAG. Debian's NumPy runs it on FLAG's loops with

LD_PRELOAD=build/lib/libflag_lapack.so FLAG_PLAN=chol=var2:64 /usr/bin/python3 examples/numpy_preloaded.py
"""

import sys

import numpy as np

n = 300
b = np.random.default_rng(1).standard_normal((n, n))
a = b @ b.T + n * np.eye(n)

factor = np.linalg.cholesky(a)
q, r = np.linalg.qr(a)
products = {"cholesky": factor @ factor.T, "qr": q @ r, "solve": a @ np.linalg.solve(a, a)}

scale = n * np.linalg.norm(a, 1) * np.finfo(float).eps
residuals = {name: np.linalg.norm(a - product, 1) / scale for name, product in products.items()}
for name, residual in residuals.items():
    print(f"{name}: residual {residual:.3g}")
sys.exit(0 if all(residual < 30 for residual in residuals.values()) else 1)
