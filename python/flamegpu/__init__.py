"""FLAG: FLAME-style dense linear algebra on GPUs and CPUs."""
from ._core import version as version
