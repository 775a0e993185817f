// Storage, and moving data in and out of it.
#pragma once

#include <flamegpu/api/view.hpp>

#include <cstdint>
#include <iosfwd>

namespace flag {

// Owns storage, and is the view of all of it. New elements are undefined.
class FLAG_API Matrix : public View {
 public:
  Matrix() = default;
  // Allocate m x n elements on the default device, or on the given one. They throw if the memory cannot be had.
  Matrix(Type type, Dim m, Dim n, Site site = {});
  Matrix(Type type, Dim m, Dim n, Device device, Site site = {});

  // A matrix over the caller's buffer, which lies in `device`'s memory and outlives it. One of the strides must be 1,
  // except in a vector.
  static Matrix attach(Type type, Dim m, Dim n, void* buffer, Dim row_stride, Dim col_stride, Device device,
                       Site site = {});

  // Moving hands the storage over, and views of it stay valid. They become invalid when it is freed.
  Matrix(Matrix&& other) noexcept;
  Matrix& operator=(Matrix&& other) noexcept;
  ~Matrix();

  // Hands the storage over to C code, which must free it.
  FLAG_Obj release() noexcept;
};

// A new matrix with what A shows, on the same or another device. Beyond a triangle it has zeros.
FLAG_API Matrix copy_of(const View& A, Site site = {});
FLAG_API Matrix copy_of(const View& A, Device device, Site site = {});

// Like copy, transfers move only the triangle that a view names, if any, and skip a unit diagonal.
// The host array is column-major, of A's element type.
FLAG_API void upload(const void* host, Dim ld, const View& A, Site site = {});
FLAG_API void download(const View& A, void* host, Dim ld, Site site = {});
// These return early. Leave the host array alone until sync().
FLAG_API void upload_async(const void* host, Dim ld, const View& A, Site site = {});
FLAG_API void download_async(const View& A, void* host, Dim ld, Site site = {});
// Between views of one type and size on any two devices.
FLAG_API void transfer(const View& from, const View& to, Site site = {});
// Waits for all that the calling thread has started.
FLAG_API void sync(Site site = {});

// Host memory that `device` reaches at full speed, with no staging. Plain memory if the device is the host.
class FLAG_API PinnedBuffer {
 public:
  // Throws if the memory cannot be pinned.
  PinnedBuffer(std::size_t bytes, Device device, Site site = {});
  PinnedBuffer(const PinnedBuffer&) = delete;
  PinnedBuffer& operator=(const PinnedBuffer&) = delete;
  ~PinnedBuffer();

  // Null if the size is 0.
  void* data() const { return data_; }

 private:
  Device device_;
  void* data_ = nullptr;
};

// The value of a 1 x 1 view. It waits for the device.
FLAG_API std::complex<double> value_of(const View& alpha, Site site = {});

// One line for each row, with all digits.
FLAG_API std::ostream& operator<<(std::ostream& out, const View& A);

}  // namespace flag
