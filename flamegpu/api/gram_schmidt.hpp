// Thin QR with an explicit Q.
#pragma once
