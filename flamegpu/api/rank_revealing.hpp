// Factorizations whose pivots reveal the rank.
#pragma once
