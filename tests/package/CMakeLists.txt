add_test(NAME subdirectory COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run configure)
set_tests_properties(subdirectory PROPERTIES ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
if(TARGET pomona_cli)
  add_test(NAME package COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run install ${PROJECT_BINARY_DIR})
  # Its cost starts it first, as it compiles.
  set_tests_properties(package PROPERTIES ENVIRONMENT CXX=${CMAKE_CXX_COMPILER} COST 1000)
endif()
