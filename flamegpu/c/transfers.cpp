// Moving data between objects and host arrays.
#include <flamegpu/c/options.hpp>

#include <flamegpu/device/backends.hpp>

using namespace flag;
using namespace flag::c;

namespace {

struct Array {
  Type type;
  Dim m, n;
  void* data;
  Dim rs, cs;
};

void exchange(bool into_A, const View& A, const Array& array, const Site& site) {
  const auto [type, m, n, data, rs, cs] = array;
  if (rs > 1 && cs > 1 && m > 0 && n > 1) {
    // With no unit stride, each column is a vector of its own.
    const Dim column_bytes = cs * static_cast<Dim>(size_of(type));
    for (Dim j = 0; j < n; ++j) {
      exchange(into_A, A.block(0, j, m, 1), {type, m, 1, static_cast<std::byte*>(data) + j * column_bytes, rs, cs},
               site);
    }
    return;
  }
  const Matrix attached = Matrix::attach(type, m, n, data, rs, cs, core::cpu_device(), site);
  transfer(into_A ? View(attached) : A, into_A ? A : View(attached), site);
}

// op(B), where B is the block of A at (i, j) for which that is m x n.
View block_at(const TransOption& trans, Dim m, Dim n, Dim i, Dim j, const View& A, const Site& site) {
  A.require_alive("A", site);
  const bool transposed = trans.transposes();
  return trans(general(A).block(i, j, transposed ? n : m, transposed ? m : n, site));
}

Matrix uploaded(const Array& array, Device device, const Site& site) {
  Matrix result(array.type, array.m, array.n, device, site);
  exchange(true, result, array, site);
  return result;
}

}  // namespace

FLAG_DEFINE(void, FLAG_Obj_upload) { upload(host, ld, A, site); }
FLAG_DEFINE(void, FLAG_Obj_download) { download(A, host, ld, site); }
FLAG_DEFINE(void, FLAG_Obj_upload_async) { upload_async(host, ld, A, site); }
FLAG_DEFINE(void, FLAG_Obj_download_async) { download_async(A, host, ld, site); }
FLAG_DEFINE(void, FLAG_Obj_transfer) { transfer(from, to, site); }
FLAG_DEFINE(void, FLAG_Sync) { sync(site); }

FLAG_DEFINE(void, FLAG_Copy_buffer_to_object) {
  const View block = block_at(trans, m, n, i, j, A, site);
  exchange(true, block, {block.type(), m, n, const_cast<void*>(buffer), rs, cs}, site);
}

FLAG_DEFINE(void, FLAG_Copy_object_to_buffer) {
  const View block = block_at(trans, m, n, i, j, A, site);
  exchange(false, block, {block.type(), m, n, buffer, rs, cs}, site);
}

FLAG_DEFINE(void, FLAG_Axpy_buffer_to_object) {
  const View block = block_at(trans, m, n, i, j, A, site);
  const Matrix source = uploaded({block.type(), m, n, const_cast<void*>(buffer), rs, cs}, block.device(), site);
  axpy(scalar(alpha), trans(source), trans(block), site);
}

FLAG_DEFINE(void, FLAG_Axpy_object_to_buffer) {
  const View block = block_at(trans, m, n, i, j, A, site);
  const Array array{block.type(), m, n, buffer, rs, cs};
  const Matrix sum = uploaded(array, block.device(), site);
  axpy(scalar(alpha), block, sum, site);
  exchange(false, sum, array, site);
}

FLAG_DEFINE(void, FLAG_Obj_exchange, .routine = routine) {
  // If the type or size differs, the transfer reports that before it touches any element, so any strides will do.
  const bool conforms = core::storage_of(A, "the FLAG_Obj", site).type == Type(datatype) && A.m == m && A.n == n;
  exchange(into_A, A, {Type(datatype), m, n, host, conforms ? rs : 0, conforms ? cs : 0}, site);
}
