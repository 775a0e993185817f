/* In a checkout, -Icompat finds the header here. */
#include "flame/FLAME.h"
