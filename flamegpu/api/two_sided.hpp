// Reductions that transform a matrix from both sides, and the updates of one triangle that they need.
#pragma once
