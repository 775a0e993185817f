// The peers that an operation's own definition supplies, through the functions of flag::Peer.
#pragma once

#include "tools/peers/peer.hpp"

namespace flag::peers {

// A library was asked for a routine that it does not export. Its message names the routine.
class MissingRoutine : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The address of a routine such as "dgemm", or null.
using FindRoutine = std::function<Fortran*(const std::string& routine)>;

// Runs Peer::lapack on the library's routines, and gives the time inside them. Throws MissingRoutine.
Outcome run_own_lapack(const FindRoutine& find, const PeerCall& call);

// Those of Peer::function and Peer::gpu_function that the operation has.
std::vector<Peer> function_peers(const Operation& operation);

// The call on one member of its batches.
Call member_call(Call call, Dim count, Dim index);

}  // namespace flag::peers
