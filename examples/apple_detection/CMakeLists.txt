pomona_dependency(CLI11 CLIUtils/CLI11 v2.1.2)

add_executable(apple_detection main.cpp)
target_link_libraries(apple_detection PRIVATE pomona_compiled pomona_labels CLI11::CLI11)
# Its time goes on the kernels that it links, so it may as well compile quickly.
target_compile_options(apple_detection PRIVATE -O1)
if(TARGET pomona_cuda)
  target_compile_definitions(apple_detection PRIVATE WITH_CUDA)
endif()
