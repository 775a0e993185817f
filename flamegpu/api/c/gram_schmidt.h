/* Thin QR with an explicit Q. Part of FLAG.h. */
#pragma once
