# Pass this file to cmake with -C or --toolchain. Then:
#   target_include_directories(app PRIVATE ${CUDACFG_INCLUDE_DIRS})
#   target_link_libraries(app PRIVATE ${CUDACFG_LIBS})

set(CUDAToolkit_ROOT {{cuda_root}} CACHE PATH "CUDA toolkit" FORCE)
set(CUDNN_ROOT {{cudnn_root}} CACHE PATH "cuDNN" FORCE)
set(CUDNN_LIBRARY {{cudnn_library}} CACHE FILEPATH "cuDNN's library" FORCE)
{{#cudnn_include_dir}}
set(CUDNN_INCLUDE_DIR {{.}} CACHE PATH "cuDNN's headers" FORCE)
{{/cudnn_include_dir}}
{{#nvcc}}
set(CMAKE_CUDA_COMPILER {{.}} CACHE FILEPATH "nvcc" FORCE)
{{/nvcc}}
{{#ccbin}}
set(CMAKE_CUDA_HOST_COMPILER {{.}} CACHE FILEPATH "nvcc's host compiler" FORCE)
{{/ccbin}}
set(CMAKE_CUDA_ARCHITECTURES {{arch_numbers|list}} CACHE STRING "GPU architectures")
set(CUDACFG_INCLUDE_DIRS {{include_dirs|list}} CACHE STRING "Include folders of the stack" FORCE)
set(CUDACFG_CFLAGS {{cflags|list}} CACHE STRING "Compile flags of the stack" FORCE)
set(CUDACFG_LIBS {{libs|shell}} CACHE STRING "Link flags that pin the stack" FORCE)
