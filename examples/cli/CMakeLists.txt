pomona_dependency(CLI11 CLIUtils/CLI11 v2.1.2)

file(GLOB cli_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER cli_sources EXCLUDE REGEX "cuda\\.cpp$")
add_executable(pomona_cli ${cli_sources})
set_target_properties(pomona_cli PROPERTIES OUTPUT_NAME pomona)
target_link_libraries(pomona_cli PRIVATE pomona_masks CLI11::CLI11)
set_source_files_properties(models.cpp PROPERTIES
  COMPILE_DEFINITIONS POMONA_BUNDLED_MODEL="${PROJECT_SOURCE_DIR}/data/apples.safetensors")
if(TARGET pomona_cuda)
  target_sources(pomona_cli PRIVATE engine_cuda.cpp)
  # It holds no kernels, so it may as well compile quickly.
  set_source_files_properties(engine_cuda.cpp PROPERTIES COMPILE_OPTIONS -O1)
  target_link_libraries(pomona_cli PRIVATE pomona_cuda)
else()
  target_sources(pomona_cli PRIVATE engine_no_cuda.cpp)
endif()
