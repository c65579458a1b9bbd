pomona_dependency(doctest doctest/doctest v2.4.9)

# A program's files share most of their templates, so each program compiles as one file. Pass -DCMAKE_UNITY_BUILD=OFF
# to work on one test.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
endif()
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

add_library(pomona_sanitizers INTERFACE)
if(POMONA_SANITIZE)
  # ASan finds what UBSan's pointer checks would. Without them, and at -Og, the tests compile in half the time.
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all
                 -fno-sanitize=null,alignment,pointer-overflow,vptr,object-size,nonnull-attribute)
  target_compile_options(pomona_sanitizers INTERFACE $<$<COMPILE_LANGUAGE:CXX>:${sanitizers} -Og>)
  target_link_options(pomona_sanitizers INTERFACE ${sanitizers})
endif()

add_library(test_main STATIC support/main.cpp)
target_include_directories(test_main PUBLIC .)
target_compile_definitions(test_main PUBLIC POMONA_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
target_link_libraries(test_main PUBLIC pomona_labels doctest::doctest)

add_library(plain_ops STATIC support/plain_ops.cpp)
target_link_libraries(plain_ops PUBLIC test_main pomona_sanitizers)

# pomona_test(NAME [FOLDERS ...] [LINK ...]): one program from the folders' *_test.cpp files.
function(pomona_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "FOLDERS;LINK")
  add_executable(${name}_tests)
  foreach(folder ${test_FOLDERS})
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
    target_sources(${name}_tests PRIVATE ${sources})
  endforeach()
  target_link_libraries(${name}_tests PRIVATE test_main ${test_LINK})
  add_test(NAME ${name} COMMAND ${name}_tests)
  # Tests run side by side, so a waiting thread should not spin. Three threads split work unevenly, which finds more.
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "OMP_WAIT_POLICY=passive;OMP_NUM_THREADS=3")
endfunction()

pomona_test(data FOLDERS data eval report LINK pomona_sanitizers)
pomona_test(cpu FOLDERS cpu graph ops store LINK plain_ops)
# Flattened kernels are slow to compile with sanitizers, and these tests are small.
target_compile_options(cpu_tests PRIVATE -fno-inline)
pomona_test(models FOLDERS models)
if(TARGET pomona_cli)
  pomona_test(cli FOLDERS cli)
  target_compile_definitions(cli_tests PRIVATE POMONA_PROGRAM="$<TARGET_FILE:pomona_cli>")
endif()

add_subdirectory(fuzz)
add_subdirectory(train)

# The same compiled tests link against the emulator and against the real back end.
add_subdirectory(emulator)
if(NOT POMONA_PROGRAMS)
  add_subdirectory(../examples/ladders ladders)
endif()
file(GLOB cuda_sources CONFIGURE_DEPENDS cuda/*_test.cpp)
add_library(cuda_test_objects OBJECT ${cuda_sources})
target_link_libraries(cuda_test_objects PUBLIC plain_ops ladder_headers)
pomona_test(emulated_cuda FOLDERS emulator LINK cuda_test_objects pomona_probes_emulated ladders_emulated)
add_test(NAME emulated_hopper COMMAND emulated_cuda_tests --source-file=*ops_test*)
set_tests_properties(emulated_hopper PROPERTIES ENVIRONMENT POMONA_EMULATED_GPU=9.0)
if(TARGET pomona_cuda)
  add_subdirectory(cuda)
  pomona_test(gpu LINK cuda_test_objects pomona_probes ladders)
  add_custom_target(gpu_programs DEPENDS gpu_tests pomona_cli)
  if(TARGET nccl_tests)
    add_dependencies(gpu_programs nccl_tests)
  endif()
  set_tests_properties(gpu PROPERTIES ENVIRONMENT ASAN_OPTIONS=protect_shadow_gap=0
                                      SKIP_REGULAR_EXPRESSION " 0 failed \\| +[1-9][0-9]* skipped")
endif()
