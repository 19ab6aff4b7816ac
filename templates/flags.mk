# Include this file from a Makefile. The values are quoted for use in recipes.

CUDA_VERSION := {{cuda_version}}
CUDA_ROOT_DIR := {{cuda_root}}
CUDNN_VERSION := {{cudnn_version}}
CUDNN_CFLAGS := {{cflags}}
CUDNN_LIBS := {{libs}}
{{#nvcc}}
NVCC := {{.}}
NVCC_FLAGS := {{nvcc_cflags}}
NVCC_LIBS := {{nvcc_libs}}
{{/nvcc}}
