// Moving data between objects and host arrays in the C API.
#include <flamegpu/c/entry.hpp>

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

// The block of A at (i, j), turned so that it has the m x n array's shape.
View facing(FLAG_Trans trans, Dim m, Dim n, Dim i, Dim j, const View& A, const Site& site) {
  A.require_alive("A", site);
  const bool turned = trans == FLAG_TRANSPOSE || trans == FLAG_CONJ_TRANSPOSE;
  return with_trans(trans, general(A).block(i, j, turned ? n : m, turned ? m : n, site), site);
}

Matrix uploaded(const Array& array, Device device, const Site& site) {
  Matrix result(array.type, array.m, array.n, device, site);
  exchange(true, result, array, site);
  return result;
}

}  // namespace

FLAG_Error FLAG_Obj_upload(const void* host, FLAG_Dim ld, FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) { upload(host, ld, A, site); });
}

FLAG_Error FLAG_Obj_download(FLAG_Obj A, void* host, FLAG_Dim ld) {
  return enter(__func__, [&](const Site& site) { download(A, host, ld, site); });
}

FLAG_Error FLAG_Obj_upload_async(const void* host, FLAG_Dim ld, FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) { upload_async(host, ld, A, site); });
}

FLAG_Error FLAG_Obj_download_async(FLAG_Obj A, void* host, FLAG_Dim ld) {
  return enter(__func__, [&](const Site& site) { download_async(A, host, ld, site); });
}

FLAG_Error FLAG_Obj_transfer(FLAG_Obj from, FLAG_Obj to) {
  return enter(__func__, [&](const Site& site) { transfer(from, to, site); });
}

FLAG_Error FLAG_Sync() {
  return enter(__func__, [](const Site& site) { sync(site); });
}

FLAG_Error FLAG_Copy_buffer_to_object(FLAG_Trans trans, FLAG_Dim m, FLAG_Dim n, const void* buffer, FLAG_Dim rs,
                                      FLAG_Dim cs, FLAG_Dim i, FLAG_Dim j, FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) {
    const View block = facing(trans, m, n, i, j, A, site);
    exchange(true, block, {block.type(), m, n, const_cast<void*>(buffer), rs, cs}, site);
  });
}

FLAG_Error FLAG_Copy_object_to_buffer(FLAG_Trans trans, FLAG_Dim i, FLAG_Dim j, FLAG_Obj A, FLAG_Dim m, FLAG_Dim n,
                                      void* buffer, FLAG_Dim rs, FLAG_Dim cs) {
  return enter(__func__, [&](const Site& site) {
    const View block = facing(trans, m, n, i, j, A, site);
    exchange(false, block, {block.type(), m, n, buffer, rs, cs}, site);
  });
}

FLAG_Error FLAG_Axpy_buffer_to_object(FLAG_Trans trans, FLAG_Obj alpha, FLAG_Dim m, FLAG_Dim n, const void* buffer,
                                      FLAG_Dim rs, FLAG_Dim cs, FLAG_Dim i, FLAG_Dim j, FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) {
    const View block = facing(trans, m, n, i, j, A, site);
    const Matrix source = uploaded({block.type(), m, n, const_cast<void*>(buffer), rs, cs}, block.device(), site);
    axpy(scalar(alpha), with_trans(trans, source, site), with_trans(trans, block, site), site);
  });
}

FLAG_Error FLAG_Axpy_object_to_buffer(FLAG_Trans trans, FLAG_Obj alpha, FLAG_Dim i, FLAG_Dim j, FLAG_Obj A, FLAG_Dim m,
                                      FLAG_Dim n, void* buffer, FLAG_Dim rs, FLAG_Dim cs) {
  return enter(__func__, [&](const Site& site) {
    const View block = facing(trans, m, n, i, j, A, site);
    const Array array{block.type(), m, n, buffer, rs, cs};
    const Matrix sum = uploaded(array, block.device(), site);
    axpy(scalar(alpha), block, sum, site);
    exchange(false, sum, array, site);
  });
}

FLAG_Error FLAG_Obj_exchange(const char* routine, FLAG_Bool into_A, FLAG_Obj A, FLAG_Datatype datatype, FLAG_Dim m,
                             FLAG_Dim n, void* host, FLAG_Dim rs, FLAG_Dim cs) {
  return enter(routine, [&](const Site& site) {
    // If the two differ, the transfer says how before it touches anything, so any strides will do.
    if (core::storage_of(A, "the FLAG_Obj", site).type != Type(datatype) || A.m != m || A.n != n) rs = cs = 0;
    exchange(into_A, A, {Type(datatype), m, n, host, rs, cs}, site);
  });
}
