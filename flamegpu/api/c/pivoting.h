/* What a loop needs in order to pivot, to stop early and to fail. Part of FLAG.h. */
#pragma once
