cmake_minimum_required(VERSION 3.24)
project(pomona VERSION 0.1.0 LANGUAGES CXX)

include(CheckLanguage)
include(FetchContent)

option(POMONA_PROGRAMS "Build the command line" ${PROJECT_IS_TOP_LEVEL})
option(POMONA_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(POMONA_CUDA "Build the CUDA back end if nvcc is found" ON)
option(POMONA_SANITIZE "Run the kernel and data tests under ASan and UBSan" ON)
set(POMONA_CPU native CACHE STRING "The -march of pomona's own programs")

# pomona_dependency(NAME REPOSITORY TAG): an installed package, or else that version's source.
macro(pomona_dependency name repository tag)
  FetchContent_Declare(${name} GIT_REPOSITORY https://github.com/${repository} GIT_TAG ${tag} FIND_PACKAGE_ARGS)
  FetchContent_MakeAvailable(${name})
endmacro()

find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)
pomona_dependency(xsimd xtensor-stack/xsimd 8.1.0)
pomona_dependency(nlohmann_json nlohmann/json v3.11.2)
find_path(STB_INCLUDE_DIR stb/stb_image.h)
if(NOT STB_INCLUDE_DIR)
  set(STB_INCLUDE_DIR ${PROJECT_BINARY_DIR}/stb-source)
  FetchContent_Declare(stb GIT_REPOSITORY https://github.com/nothings/stb GIT_TAG 8b5f1f37b5b75829fc72d38e7b5d4bcbf8a26d55
                       SOURCE_DIR ${STB_INCLUDE_DIR}/stb)
  FetchContent_MakeAvailable(stb)
endif()

add_library(pomona INTERFACE)
add_library(pomona::pomona ALIAS pomona)
target_compile_features(pomona INTERFACE cxx_std_20)
target_include_directories(pomona INTERFACE include kernels)
# Only xsimd's headers: Debian's target also asks for xtl, which is optional and may be absent.
target_include_directories(pomona SYSTEM INTERFACE ${STB_INCLUDE_DIR} $<TARGET_PROPERTY:xsimd,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(pomona INTERFACE nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX Threads::Threads)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  set(CMAKE_CXX_FLAGS_RELEASE -O2)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:CXX>:-march=${POMONA_CPU};-fno-math-errno;-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>")
endif()

if(POMONA_CUDA)
  check_language(CUDA)
endif()
if(POMONA_CUDA AND CMAKE_CUDA_COMPILER)
  if(NOT CMAKE_CUDA_ARCHITECTURES)
    # The PTX for 8.0 serves every later card that has no code of its own here.
    set(CMAKE_CUDA_ARCHITECTURES 80 90a-real)
  endif()
  enable_language(CUDA)
  add_subdirectory(kernels/pomona/cuda)
endif()

if(POMONA_PROGRAMS)
  add_subdirectory(examples)
endif()
if(POMONA_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
