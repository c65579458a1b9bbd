# ./run here builds these with libFuzzer. They are listed so that the linter compiles them, each as a target of its own
# because all define the same function.
file(GLOB fuzz_sources CONFIGURE_DEPENDS *.cpp)
foreach(source ${fuzz_sources})
  get_filename_component(name ${source} NAME_WE)
  add_library(fuzz_${name} OBJECT EXCLUDE_FROM_ALL ${source})
  target_link_libraries(fuzz_${name} PRIVATE pomona::labels)
endforeach()
