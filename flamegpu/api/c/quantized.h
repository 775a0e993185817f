/* Matrices of 4-bit or 8-bit weights. Part of FLAG.h.
 *
 * A quantized matrix is an object of datatype FLAG_QUANTIZED, which never changes once it is made. Partition it by
 * rows, and free it with FLAG_Obj_free. */
#pragma once

/* How the weights are stored. Each group of weights in a row shares a scale and a zero point. */
typedef struct FLAG_Quantization {
  int bits;                     /* 4 or 8 */
  FLAG_Dim group_size;          /* a power of two, from 16 */
  FLAG_Datatype datatype;       /* of the scales and the vectors: FLAG_FLOAT, FLAG_HALF or FLAG_BFLOAT16 */
  FLAG_Zero_points zero_points; /* FLAG_NO_ZERO_POINTS, FLAG_PACKED_ZERO_POINTS or FLAG_UNPACKED_ZERO_POINTS */
} FLAG_Quantization;

/* The arrays of ONNX Runtime's MatMulNBits, with their sizes. Only FLAG_Obj_download_quantized writes to them. */
typedef struct FLAG_Packed {
  void *codes, *scales, *zero_points;
  size_t codes_bytes, scales_bytes, zero_points_bytes;
} FLAG_Packed;

/* Sets the three sizes for an m x k matrix, and leaves the pointers alone. */
FLAG_API FLAG_Error FLAG_Packed_sizes(FLAG_Dim m, FLAG_Dim k, FLAG_Quantization format, FLAG_Packed* arrays);
/* Creates W on A's device by rounding the real matrix A. */
FLAG_API FLAG_Error FLAG_Quantize(FLAG_In A, FLAG_Quantization format, FLAG_Obj* W);
/* Writes the weights to A, whose type is float, double, half or bfloat16. */
FLAG_API FLAG_Error FLAG_Dequantize(FLAG_In W, FLAG_Out A);
/* Creates W on the default device, as a copy of host arrays. It fails if their sizes do not suit the format. */
FLAG_API FLAG_Error FLAG_Obj_upload_quantized(FLAG_Dim m, FLAG_Dim k, FLAG_Quantization format, FLAG_Packed arrays,
                                              FLAG_Obj* W);
/* Creates W over arrays on the default device, which must outlive it. */
FLAG_API FLAG_Error FLAG_Obj_attach_quantized(FLAG_Dim m, FLAG_Dim k, FLAG_Quantization format, FLAG_Packed arrays,
                                              FLAG_Obj* W);
/* Copies W into host arrays. */
FLAG_API FLAG_Error FLAG_Obj_download_quantized(FLAG_In W, FLAG_Packed arrays);
/* Gives W's format. */
FLAG_API FLAG_Error FLAG_Obj_quantization(FLAG_Obj W, FLAG_Quantization* format);

/* y := W x. The vectors have the format's datatype. */
FLAG_API FLAG_Error FLAG_Qgemv(FLAG_In W, FLAG_In x, FLAG_Out y);
/* y := W x + bias */
FLAG_API FLAG_Error FLAG_Qgemv_with_bias(FLAG_In W, FLAG_In x, FLAG_In bias, FLAG_Out y);
/* The same with a plan, as in plans.h. Both `bias` and `plan` may be null. */
FLAG_API FLAG_Error FLAG_Qgemv_with_plan(FLAG_In W, FLAG_In x, const FLAG_In* bias, FLAG_Out y, const char* plan);
