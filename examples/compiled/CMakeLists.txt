# Every model's graphs and kernels, compiled once for all the programs here.
add_library(pomona_compiled STATIC on_cpu.cpp on_cpu_bf16.cpp)
target_link_libraries(pomona_compiled PUBLIC pomona_labels)
if(TARGET pomona_cuda)
  target_sources(pomona_compiled PRIVATE on_cuda.cpp)
  # It holds no kernels, so it may as well compile quickly.
  set_source_files_properties(on_cuda.cpp PROPERTIES COMPILE_OPTIONS -O1)
  target_link_libraries(pomona_compiled PUBLIC pomona_cuda)
endif()
