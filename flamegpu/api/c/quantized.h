/* The C calls for matrices of 4-bit or 8-bit weights. <flamegpu/FLAG.h> includes it, and docs/low-bit.md is its guide.
 *
 * A quantized matrix is a FLAG_Obj of datatype FLAG_QUANTIZED, which never changes once it is made. Partition it by
 * rows, and free it with FLAG_Obj_free. */
#ifndef FLAMEGPU_API_QUANTIZED_H
#define FLAMEGPU_API_QUANTIZED_H

#include <flamegpu/api/types.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct FLAG_Quantization {
  int bits;                     /* 4 or 8 */
  FLAG_Dim group_size;          /* a power of two, from 16 */
  FLAG_Datatype datatype;       /* of the scales and the vectors: FLAG_FLOAT, FLAG_HALF or FLAG_BFLOAT16 */
  FLAG_Zero_points zero_points; /* FLAG_NO_ZERO_POINTS, FLAG_PACKED_ZERO_POINTS or FLAG_UNPACKED_ZERO_POINTS */
} FLAG_Quantization;

/* The arrays of ONNX Runtime's MatMulNBits. Only FLAG_Obj_download_quantized writes to them. */
typedef struct FLAG_Packed {
  void *codes, *scales, *zero_points;
  size_t codes_bytes, scales_bytes, zero_points_bytes;
} FLAG_Packed;

/* Sets the three sizes for an m x k matrix, and leaves the pointers. */
FLAG_API FLAG_Error FLAG_Packed_sizes(FLAG_Dim m, FLAG_Dim k, FLAG_Quantization format, FLAG_Packed* arrays);

/* W is on A's device. */
FLAG_API FLAG_Error FLAG_Quantize(FLAG_Obj A, FLAG_Quantization format, FLAG_Obj* W);
/* W is on the default device. The first copies arrays from the host, and the second uses arrays on that device. */
FLAG_API FLAG_Error FLAG_Obj_upload_quantized(FLAG_Dim m, FLAG_Dim k, FLAG_Quantization format, FLAG_Packed arrays,
                                              FLAG_Obj* W);
FLAG_API FLAG_Error FLAG_Obj_attach_quantized(FLAG_Dim m, FLAG_Dim k, FLAG_Quantization format, FLAG_Packed arrays,
                                              FLAG_Obj* W);
FLAG_API FLAG_Error FLAG_Obj_download_quantized(FLAG_Obj W, FLAG_Packed arrays);
FLAG_API FLAG_Error FLAG_Obj_quantization(FLAG_Obj W, FLAG_Quantization* format);

/* A is float, double, half or bfloat16. FLAG_Copy converts between those. */
FLAG_API FLAG_Error FLAG_Dequantize(FLAG_Obj W, FLAG_Obj A);

/* y := W x + bias. In the last, `bias` and `plan` may be null. */
FLAG_API FLAG_Error FLAG_Qgemv(FLAG_Obj W, FLAG_Obj x, FLAG_Obj y);
FLAG_API FLAG_Error FLAG_Qgemv_with_bias(FLAG_Obj W, FLAG_Obj x, FLAG_Obj bias, FLAG_Obj y);
FLAG_API FLAG_Error FLAG_Qgemv_with_plan(FLAG_Obj W, FLAG_Obj x, const FLAG_Obj* bias, FLAG_Obj y, const char* plan);

#ifdef __cplusplus
}
#endif

#endif
