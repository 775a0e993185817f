// Shared libraries, whose symbols are looked up by handle: several of them export dpotrf_.
#pragma once

#include "tools/peers/peer.hpp"

#include <dlfcn.h>

#include <filesystem>
#include <string>

namespace flag::peers {

// A loaded library. It is never unloaded, because its threads outlive any call.
class Library {
 public:
  // Throws with the loader's reason.
  explicit Library(const std::string& name);

  // Null if neither the library nor what it needs has the symbol.
  template <class Symbol = void>
  Symbol* find(const std::string& name) const {
    return reinterpret_cast<Symbol*>(dlsym(handle_, name.c_str()));
  }

  // What the library's own calls of `name` reach.
  const void* binding_of(const std::string& name) const;

 private:
  void* handle_;
};

// The file that an address lies in. Throws unless the file's name has `expected` in it.
std::filesystem::path file_holding(const void* address, const std::string& expected);

// Gives the peer its routines from the module peer_NAME, which must be bound to the library libNAME.
Library load_module(const std::string& name, Peer& peer);

// OpenBLAS where there is one, else the system's LAPACK, told to use that many threads.
Peer lapack_peer(int threads);
// Sets the threads of that peer's BLAS. The result is null if the BLAS has no such call.
void (*thread_setter(const Peer& lapack))(int);

}  // namespace flag::peers
