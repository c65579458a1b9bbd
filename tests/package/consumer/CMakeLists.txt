# A user's project, which ../run copies out of the checkout. It chooses no build type and no flags.
cmake_minimum_required(VERSION 3.24)
project(consumer LANGUAGES CXX)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(GIT_URL)
  include(FetchContent)
  FetchContent_Declare(pomona GIT_REPOSITORY ${GIT_URL} GIT_TAG ${GIT_COMMIT})
  FetchContent_MakeAvailable(pomona)
elseif(CHECKOUT)
  add_subdirectory(${CHECKOUT} pomona)
else()
  find_package(pomona 0.1 REQUIRED COMPONENTS labels)
endif()

add_subdirectory(embed)
target_sources(embed_detect PRIVATE second_unit.cpp)

if(TARGET pomona::labels)
  add_executable(make_inputs make_inputs.cpp)
  target_link_libraries(make_inputs PRIVATE pomona::labels)
  set_source_files_properties(make_inputs.cpp second_unit.cpp PROPERTIES COMPILE_OPTIONS -O0)
endif()
