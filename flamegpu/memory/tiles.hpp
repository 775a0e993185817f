// What the engine needs of a matrix that has no buffer, because it is spread over GPUs or ranks.
#pragma once

#include <flamegpu/backends/backend.h>
#include <flamegpu/api/call.hpp>
#include <flamegpu/api/matrix.hpp>
#include <flamegpu/memory/storage.hpp>

#include <boost/core/noncopyable.hpp>

namespace flag::core {

// Its storage owns it.
class Tiles : boost::noncopyable {
 public:
  virtual ~Tiles() = default;

  // Between a column-major host array and a rectangle of the matrix. It is complete on return.
  virtual void transfer(bool uploading, const Rectangle& area, std::byte* host, Dim ld, const Site& site) = 0;
};

// Tiles on several ranks also stand in for the routines that would bring all of a view A to one rank.
class RemoteTiles : boost::noncopyable {
 public:
  virtual ~RemoteTiles() = default;

  virtual Matrix create_like(const View& A, const Site& site) const = 0;
  virtual void fill_randomly(const View& A, const FLAG_Random& random, const Site& site) const = 0;
  // The 1-norm or the largest modulus.
  virtual double measure(FLAG_Reduce_function function, const View& A, const Site& site) const = 0;
};

// Null unless the view is alive and distributed.
inline const RemoteTiles* remote_tiles_of(const View& A) {
  const Storage* storage = find_storage(A);
  return storage ? dynamic_cast<const RemoteTiles*>(storage->tiles) : nullptr;
}

}  // namespace flag::core
