# pomona_lesson(NAME SOURCES ... [LINK ...]): a program that fails if what it shows is not so.
function(pomona_lesson name)
  cmake_parse_arguments(PARSE_ARGV 1 lesson "" "" "SOURCES;LINK")
  add_executable(lesson_${name} ${lesson_SOURCES})
  target_link_libraries(lesson_${name} PRIVATE pomona ${lesson_LINK})
  # They run for a moment, so a quick build matters more.
  target_compile_options(lesson_${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O1>)
  add_test(NAME lesson_${name} COMMAND lesson_${name})
  set_tests_properties(lesson_${name} PROPERTIES ENVIRONMENT OMP_NUM_THREADS=1)
endfunction()

pomona_lesson(1_gradients SOURCES 1_gradients.cpp)
pomona_lesson(2_network SOURCES 2_network.cpp LINK pomona::labels)
pomona_lesson(4_own_assigner SOURCES 4_own_assigner.cpp)

# These two run their CUDA kernels in the tests' emulator, which compiles a .cu file as C++.
if(POMONA_TESTS)
  set_source_files_properties(silu.cu 5_gdb.cu PROPERTIES LANGUAGE CXX)
  set_source_files_properties(5_gdb.cu PROPERTIES COMPILE_OPTIONS "-O0;-g")
  pomona_lesson(3_own_op SOURCES 3_own_op.cpp silu.cu LINK pomona_cuda_emulated)
  pomona_lesson(5_gdb SOURCES 5_gdb.cu LINK pomona_cuda_emulated)
  add_test(NAME lesson_5_in_gdb COMMAND gdb -batch -x ${CMAKE_CURRENT_SOURCE_DIR}/5_gdb.gdb $<TARGET_FILE:lesson_5_gdb>)
  set_tests_properties(lesson_5_in_gdb PROPERTIES PASS_REGULAR_EXPRESSION "2 = 0\n.3 = -?nan.*pixel 0 is 63")
endif()
if(TARGET pomona_cuda)
  add_subdirectory(gpu)
endif()
