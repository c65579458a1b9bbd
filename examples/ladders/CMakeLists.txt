# The kernel ladders of docs/ladders.md. tests/cuda checks them, and bench times them.
add_library(ladder_headers INTERFACE)
target_include_directories(ladder_headers INTERFACE ..)

# The tests' emulator compiles a .cu file as C++.
if(POMONA_TESTS)
  set_source_files_properties(ladders.cu PROPERTIES LANGUAGE CXX)
  add_library(ladders_emulated STATIC ladders.cu)
  target_link_libraries(ladders_emulated PUBLIC ladder_headers pomona_cuda_emulated)
endif()
if(TARGET pomona_cuda)
  add_subdirectory(gpu)
endif()
