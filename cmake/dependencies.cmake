# What the headers need, for this build and for projects that use an installed pomona:
#   pomona::dependencies        always
#   pomona::label_dependencies  if the compiled libraries that read label and mask files are there
include(FetchContent)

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
  set(STB_INCLUDE_DIR ${CMAKE_BINARY_DIR}/stb-source)
  FetchContent_Declare(stb GIT_REPOSITORY https://github.com/nothings/stb GIT_TAG 8b5f1f37b5b75829fc72d38e7b5d4bcbf8a26d55
                       SOURCE_DIR ${STB_INCLUDE_DIR}/stb)
  FetchContent_MakeAvailable(stb)
endif()

add_library(pomona::dependencies INTERFACE IMPORTED)
# Only xsimd's headers: Debian's target also asks for xtl, which is optional and may be absent.
get_target_property(XSIMD_HEADERS xsimd INTERFACE_INCLUDE_DIRECTORIES)
target_include_directories(pomona::dependencies INTERFACE ${STB_INCLUDE_DIR} ${XSIMD_HEADERS})
target_link_libraries(pomona::dependencies INTERFACE nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX Threads::Threads)

find_package(pugixml QUIET)
find_package(yaml-cpp QUIET)
find_path(CSV_INCLUDE_DIR csv.h)
find_library(CSV_LIBRARY csv)
find_path(SPNG_INCLUDE_DIR spng.h)
find_library(SPNG_LIBRARY spng)
if(pugixml_FOUND AND yaml-cpp_FOUND AND CSV_INCLUDE_DIR AND CSV_LIBRARY AND SPNG_INCLUDE_DIR AND SPNG_LIBRARY)
  add_library(pomona::label_dependencies INTERFACE IMPORTED)
  target_include_directories(pomona::label_dependencies INTERFACE ${CSV_INCLUDE_DIR} ${SPNG_INCLUDE_DIR})
  target_link_libraries(pomona::label_dependencies INTERFACE pugixml::pugixml ${YAML_CPP_LIBRARIES} ${CSV_LIBRARY}
                                                             ${SPNG_LIBRARY})
endif()
