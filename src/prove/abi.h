/*
 * What the parts use of NVIDIA's headers, so that cudacfg builds without them. tests/support/abi.c
 * holds every value and signature to the real headers of cuDNN 8 and 9.
 */
#ifndef CUDACFG_ABI_H
#define CUDACFG_ABI_H

#include <stddef.h>
#include <stdint.h>

struct cudnnContext;
struct _nvrtcProgram; /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* clang-format off */
#define ABI_CONSTANTS(C) \
	C(CUDNN_BACKEND_POINTWISE_DESCRIPTOR, 0) \
	C(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR, 1) \
	C(CUDNN_BACKEND_ENGINE_DESCRIPTOR, 2) \
	C(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, 3) \
	C(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR, 4) \
	C(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR, 5) \
	C(CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR, 10) \
	C(CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR, 13) \
	C(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR, 15) \
	C(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR, 16) \
	C(CUDNN_BACKEND_TENSOR_DESCRIPTOR, 17) \
	C(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, 900) \
	C(CUDNN_ATTR_TENSOR_DATA_TYPE, 901) \
	C(CUDNN_ATTR_TENSOR_DIMENSIONS, 902) \
	C(CUDNN_ATTR_TENSOR_STRIDES, 903) \
	C(CUDNN_ATTR_TENSOR_UNIQUE_ID, 906) \
	C(CUDNN_ATTR_TENSOR_IS_VIRTUAL, 907) \
	C(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, 100) \
	C(CUDNN_ATTR_CONVOLUTION_CONV_MODE, 101) \
	C(CUDNN_ATTR_CONVOLUTION_DILATIONS, 102) \
	C(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, 103) \
	C(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, 104) \
	C(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, 105) \
	C(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, 106) \
	C(CUDNN_ATTR_POINTWISE_MODE, 0) \
	C(CUDNN_ATTR_POINTWISE_MATH_PREC, 1) \
	C(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA, 700) \
	C(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA, 701) \
	C(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC, 702) \
	C(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W, 703) \
	C(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X, 704) \
	C(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y, 705) \
	C(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, 750) \
	C(CUDNN_ATTR_OPERATION_POINTWISE_XDESC, 751) \
	C(CUDNN_ATTR_OPERATION_POINTWISE_YDESC, 753) \
	C(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, 800) \
	C(CUDNN_ATTR_OPERATIONGRAPH_OPS, 801) \
	C(CUDNN_ATTR_ENGINEHEUR_MODE, 200) \
	C(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, 201) \
	C(CUDNN_ATTR_ENGINEHEUR_RESULTS, 202) \
	C(CUDNN_ATTR_ENGINECFG_ENGINE, 300) \
	C(CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE, 1305) \
	C(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, 400) \
	C(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, 401) \
	C(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, 402) \
	C(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, 1000) \
	C(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, 1001) \
	C(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, 1003) \
	C(CUDNN_TYPE_HANDLE, 0) \
	C(CUDNN_TYPE_DATA_TYPE, 1) \
	C(CUDNN_TYPE_BOOLEAN, 2) \
	C(CUDNN_TYPE_INT64, 3) \
	C(CUDNN_TYPE_FLOAT, 4) \
	C(CUDNN_TYPE_VOID_PTR, 6) \
	C(CUDNN_TYPE_CONVOLUTION_MODE, 7) \
	C(CUDNN_TYPE_HEUR_MODE, 8) \
	C(CUDNN_TYPE_POINTWISE_MODE, 14) \
	C(CUDNN_TYPE_BACKEND_DESCRIPTOR, 15) \
	C(CUDNN_TYPE_BEHAVIOR_NOTE, 19) \
	C(CUDNN_DATA_FLOAT, 0) \
	C(CUDNN_DATA_HALF, 2) \
	C(CUDNN_CROSS_CORRELATION, 1) \
	C(CUDNN_POINTWISE_ABS, 10) \
	C(CUDNN_HEUR_MODE_INSTANT, 0) \
	C(CUDNN_HEUR_MODE_FALLBACK, 2) \
	C(CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION, 0) \
	C(cudaDevAttrComputeCapabilityMajor, 75) \
	C(cudaMemcpyHostToDevice, 1) \
	C(cudaMemcpyDeviceToHost, 2)

/* An enum of NVIDIA's is an unsigned int. */
#define ABI_GRAPH_FUNCTIONS(F) \
	F(const char *, cudaGetErrorString, (unsigned)) \
	F(unsigned, cudaSetDevice, (int)) \
	F(unsigned, cudaDeviceSynchronize, (void)) \
	F(unsigned, cudaDeviceGetAttribute, (int *, unsigned, int)) \
	F(unsigned, cudaMemGetInfo, (size_t *, size_t *)) \
	F(unsigned, cudaMalloc, (void **, size_t)) \
	F(unsigned, cudaMemcpy, (void *, const void *, size_t, unsigned)) \
	F(const char *, cudnnGetErrorString, (unsigned)) \
	F(size_t, cudnnGetVersion, (void)) \
	F(unsigned, cudnnCreate, (struct cudnnContext **)) \
	F(unsigned, cudnnBackendCreateDescriptor, (unsigned, void **)) \
	F(unsigned, cudnnBackendSetAttribute, (void *, unsigned, unsigned, int64_t, const void *)) \
	F(unsigned, cudnnBackendGetAttribute, (void *, unsigned, unsigned, int64_t, int64_t *, void *)) \
	F(unsigned, cudnnBackendFinalize, (void *)) \
	F(unsigned, cudnnBackendExecute, (struct cudnnContext *, void *, void *))

#define ABI_CUDNN_9_FUNCTIONS(F) \
	F(void, cudnnGetLastErrorString, (char *, size_t))

#define ABI_NVRTC_FUNCTIONS(F) \
	F(const char *, nvrtcGetErrorString, (unsigned)) \
	F(unsigned, nvrtcVersion, (int *, int *)) \
	F(unsigned, nvrtcCreateProgram, (struct _nvrtcProgram **, const char *, const char *, int, \
					 const char *const *, const char *const *)) \
	F(unsigned, nvrtcCompileProgram, (struct _nvrtcProgram *, int, const char *const *)) \
	F(unsigned, nvrtcGetProgramLogSize, (struct _nvrtcProgram *, size_t *)) \
	F(unsigned, nvrtcGetProgramLog, (struct _nvrtcProgram *, char *))
/* clang-format on */

#endif
