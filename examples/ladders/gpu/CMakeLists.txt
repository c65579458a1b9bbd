# The ladders for a real GPU. A source file has one language in a folder, hence this one.
add_library(ladders STATIC ../ladders.cu)
target_link_libraries(ladders PUBLIC ladder_headers pomona_cuda)
