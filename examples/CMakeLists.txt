enable_testing()
file(GLOB programs CONFIGURE_DEPENDS */CMakeLists.txt)
list(FILTER programs EXCLUDE REGEX "/embed/CMakeLists.txt$")
foreach(program ${programs})
  cmake_path(GET program PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
# `./run build` builds these. The tests do so from outside, against an installed pomona.
add_subdirectory(embed EXCLUDE_FROM_ALL)
