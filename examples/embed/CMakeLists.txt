# A whole project: copy this folder to start your own.
cmake_minimum_required(VERSION 3.24)
project(embed LANGUAGES CXX)
if(PROJECT_IS_TOP_LEVEL)
  find_package(pomona REQUIRED)
endif()

set(DETECTOR_FILE "${POMONA_BUNDLED_MODEL}" CACHE FILEPATH "The atss-mobile model that is linked into embed_detect")
set_source_files_properties(detect.cpp PROPERTIES COMPILE_DEFINITIONS DETECTOR_FILE="${DETECTOR_FILE}"
                                                  OBJECT_DEPENDS "${DETECTOR_FILE}")

add_executable(embed_detect detect.cpp)
target_link_libraries(embed_detect PRIVATE pomona::pomona)

add_executable(embed_segment segment.cpp)
target_link_libraries(embed_segment PRIVATE pomona::pomona)

if(TARGET pomona::cuda)
  add_executable(embed_detect_cuda detect.cpp)
  target_compile_definitions(embed_detect_cuda PRIVATE WITH_CUDA)
  target_link_libraries(embed_detect_cuda PRIVATE pomona::cuda)
endif()
