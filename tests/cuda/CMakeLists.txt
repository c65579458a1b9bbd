# The functors that these tests launch, for a real GPU. tests/emulator builds the same file for the host.
add_library(pomona_probes STATIC probes.cu)
target_include_directories(pomona_probes PUBLIC ..)
target_link_libraries(pomona_probes PUBLIC pomona_cuda)

add_executable(header_only_cuda header_only.cu)
target_link_libraries(header_only_cuda PRIVATE pomona)
target_compile_options(header_only_cuda PRIVATE -std=c++20 -Xcompiler=-fopenmp,-O0)
set_target_properties(header_only_cuda PROPERTIES CUDA_ARCHITECTURES 80)
