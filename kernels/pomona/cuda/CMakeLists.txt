# The CUDA back end, compiled once, for programs that are built by a host compiler.
file(GLOB instances CONFIGURE_DEPENDS instances/*.cu)
add_library(pomona_cuda STATIC ${instances})
add_library(pomona::cuda ALIAS pomona_cuda)
target_link_libraries(pomona_cuda PUBLIC pomona)
# CMake learnt nvcc's C++20 flag in 3.25.2, just after the version in Debian 12.
if(NOT cuda_std_20 IN_LIST CMAKE_CUDA_COMPILE_FEATURES)
  target_compile_options(pomona_cuda PUBLIC $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>)
endif()
target_compile_options(pomona_cuda PRIVATE -Xcompiler=-Wall,-Wextra,-Wshadow,-Wno-missing-field-initializers
                                           -Xptxas=--warn-on-spills -Xfatbin=-compress-all)

# The kernels are fitted to this compiler's registers. With another, a slower kernel is better than none.
if(PROJECT_IS_TOP_LEVEL AND CMAKE_CUDA_COMPILER_VERSION MATCHES "^13\\.0\\.")
  option(POMONA_STRICT_PTXAS "Fail if a kernel spills registers or its wgmma is serialised" ON)
endif()
if(POMONA_STRICT_PTXAS)
  set_property(TARGET pomona_cuda PROPERTY CUDA_COMPILER_LAUNCHER ${CMAKE_CURRENT_SOURCE_DIR}/strict_ptxas
                                           ${CMAKE_CUDA_COMPILER_LAUNCHER})
endif()

# A C++ target is told of the runtime by name, since it may live in a directory where CUDA is not enabled.
find_package(CUDAToolkit REQUIRED)
set_target_properties(pomona_cuda PROPERTIES CUDA_RUNTIME_LIBRARY Static)
target_link_libraries(pomona_cuda PRIVATE CUDA::cudart_static)
