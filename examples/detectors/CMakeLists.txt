# Every detector's graphs and kernels, compiled once for all the programs that choose one at run time.
add_library(pomona_detectors STATIC on_cpu.cpp)
target_link_libraries(pomona_detectors PUBLIC pomona)
if(TARGET pomona_cuda)
  target_sources(pomona_detectors PRIVATE on_cuda.cpp)
  # It holds no kernels, so it may as well compile quickly.
  set_source_files_properties(on_cuda.cpp PROPERTIES COMPILE_OPTIONS -O1)
  target_link_libraries(pomona_detectors PUBLIC pomona_cuda)
endif()
