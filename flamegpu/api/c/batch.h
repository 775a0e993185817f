/* One loop on many small matrices at once. Part of FLAG.h. */
#pragma once
