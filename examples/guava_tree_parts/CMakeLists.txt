add_executable(guava_tree_parts main.cpp)
target_link_libraries(guava_tree_parts PRIVATE pomona_compiled)
# Its time goes on the kernels that it links, so it may as well compile quickly.
target_compile_options(guava_tree_parts PRIVATE -O1)
if(TARGET pomona_cuda)
  target_compile_definitions(guava_tree_parts PRIVATE WITH_CUDA)
endif()
