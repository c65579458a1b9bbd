pomona_dependency(CLI11 CLIUtils/CLI11 v2.1.2)

add_executable(pomona_cli cli/bench.cpp cli/demo.cpp cli/detect.cpp cli/engine_cpu.cpp cli/evaluate.cpp cli/import.cpp
                          cli/inputs.cpp cli/main.cpp cli/models.cpp cli/photo_run.cpp cli/segment.cpp cli/train.cpp)
set_target_properties(pomona_cli PROPERTIES OUTPUT_NAME pomona)
target_link_libraries(pomona_cli PRIVATE pomona_masks CLI11::CLI11)
set_source_files_properties(cli/models.cpp PROPERTIES
  COMPILE_DEFINITIONS POMONA_BUNDLED_MODEL="${PROJECT_SOURCE_DIR}/data/apples.safetensors")
if(TARGET pomona_cuda)
  target_sources(pomona_cli PRIVATE cli/engine_cuda.cpp)
  # It holds no kernels, so it may as well compile quickly.
  set_source_files_properties(cli/engine_cuda.cpp PROPERTIES COMPILE_OPTIONS -O1)
  target_link_libraries(pomona_cli PRIVATE pomona_cuda)
else()
  target_sources(pomona_cli PRIVATE cli/engine_no_cuda.cpp)
endif()

add_executable(guava_tree_parts guava_tree_parts/main.cpp)
target_link_libraries(guava_tree_parts PRIVATE pomona_masks)
if(TARGET pomona_cuda)
  target_compile_definitions(guava_tree_parts PRIVATE WITH_CUDA)
  target_link_libraries(guava_tree_parts PRIVATE pomona_cuda)
endif()
