pomona_dependency(CLI11 CLIUtils/CLI11 v2.1.2)

file(GLOB cli_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER cli_sources EXCLUDE REGEX "cuda\\.cpp$")
add_executable(pomona_cli ${cli_sources})
set_target_properties(pomona_cli PROPERTIES OUTPUT_NAME pomona UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# The commands share their headers, and compile as one file. The engines compile beside it.
file(GLOB engines engine_*.cpp)
set_source_files_properties(${engines} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(pomona_cli PRIVATE pomona_compiled pomona_labels CLI11::CLI11)
# Apart too, since ccache cannot keep what links a file in.
set_source_files_properties(bundled_model.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_DEFINITIONS POMONA_BUNDLED_MODEL="${POMONA_BUNDLED_MODEL}" OBJECT_DEPENDS "${POMONA_BUNDLED_MODEL}")
if(POMONA_CPU STREQUAL x86-64-v3)
  target_sources(pomona_cli PRIVATE packaged/processor_check.cpp)
  set_source_files_properties(packaged/processor_check.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                                                                      COMPILE_OPTIONS -march=x86-64)
endif()
if(TARGET pomona_cuda)
  target_sources(pomona_cli PRIVATE engine_cuda.cpp)
  # It holds no kernels, so it may as well compile quickly.
  set_source_files_properties(engine_cuda.cpp PROPERTIES COMPILE_OPTIONS -O1)
  target_link_libraries(pomona_cli PRIVATE pomona_cuda)
else()
  target_sources(pomona_cli PRIVATE engine_no_cuda.cpp)
endif()
if(TARGET pomona_mpi)
  target_link_libraries(pomona_cli PRIVATE pomona_mpi)
  set_property(SOURCE job.cpp APPEND PROPERTY COMPILE_DEFINITIONS WITH_MPI)
endif()
if(TARGET pomona_nccl)
  target_link_libraries(pomona_cli PRIVATE pomona_nccl)
  set_property(SOURCE job.cpp APPEND PROPERTY COMPILE_DEFINITIONS WITH_NCCL)
endif()
