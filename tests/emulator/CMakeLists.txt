# The CUDA back end compiled as host C++. A test links this in place of pomona_cuda.
find_package(Boost REQUIRED COMPONENTS context)

file(GLOB instances CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/../../kernels/pomona/cuda/instances/*.cu)
set_source_files_properties(${instances} PROPERTIES LANGUAGE CXX)
add_library(pomona_cuda_emulated STATIC barriers.cpp copy_engine.cpp instructions.cpp runtime.cpp scheduler.cpp
                                        streams.cpp wgmma.cpp ${instances})
set_source_files_properties(wgmma.cpp PROPERTIES COMPILE_OPTIONS "-O3;-fno-sanitize=all")
target_include_directories(pomona_cuda_emulated PUBLIC include)
target_link_libraries(pomona_cuda_emulated PUBLIC pomona pomona_sanitizers PRIVATE Boost::context)
# g++ does not know `#pragma unroll`, and remarks on parameters that are aligned as tensor maps are.
target_compile_options(pomona_cuda_emulated PUBLIC -Wno-unknown-pragmas -Wno-psabi)

# The functors that tests/cuda launches. That folder builds the same file with nvcc.
set_source_files_properties(../cuda/probes.cu PROPERTIES LANGUAGE CXX)
add_library(pomona_probes_emulated STATIC ../cuda/probes.cu)
target_include_directories(pomona_probes_emulated PUBLIC ..)
target_link_libraries(pomona_probes_emulated PUBLIC pomona_cuda_emulated)
