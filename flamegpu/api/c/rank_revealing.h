/* Factorizations whose pivots reveal the rank. Part of FLAG.h. */
#pragma once
