# The functors that these tests launch, for a real GPU. tests/emulator builds the same file for the host.
add_library(pomona_probes STATIC probes.cu)
target_include_directories(pomona_probes PUBLIC ..)
target_link_libraries(pomona_probes PUBLIC pomona_cuda)
