// HIP's runtime is CUDA's under other names, so the code in ../cuda serves both.
#pragma once

#include <hip/hip_runtime.h>

// The names that differ in more than their prefix.
#define cudaDevAttrMaxPitch hipDeviceAttributeMaxPitch
#define cudaDevAttrMaxSharedMemoryPerBlockOptin hipDeviceAttributeMaxSharedMemoryPerBlock
#define cudaDevAttrMemoryPoolsSupported hipDeviceAttributeMemoryPoolsSupported
#define cudaDevAttrMultiProcessorCount hipDeviceAttributeMultiprocessorCount
#define cudaDeviceProp hipDeviceProp_t
#define cudaErrorMemoryAllocation hipErrorOutOfMemory
#define cudaFreeHost hipHostFree
#define cudaHostAlloc hipHostMalloc
#define cudaHostAllocPortable hipHostMallocPortable
#define cudaPointerAttributes hipPointerAttribute_t

// CMakeLists.txt writes this header. It maps each other name that the shared code uses from cudaName to hipName.
#include <regular_names.hpp>
