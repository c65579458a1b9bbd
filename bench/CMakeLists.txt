# The programs of docs/benchmarks.md. Each is left out if a library that it needs is absent.
find_package(benchmark QUIET)
if(TARGET pomona_cuda)
  find_package(CUDAToolkit REQUIRED)
  find_path(CUDNN_INCLUDE_DIR cudnn_graph.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
  find_library(CUDNN_LIBRARY NAMES cudnn libcudnn.so.9 HINTS ${CUDAToolkit_LIBRARY_DIR})
endif()
enable_testing()
include_directories(.)
set(gpu_benchmarks)

if(TARGET pomona_cuda)
  add_library(bench_stream STATIC gpu/stream.cu)
  target_link_libraries(bench_stream PUBLIC pomona_cuda)
  target_include_directories(bench_stream SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
endif()

if(TARGET pomona_cuda AND CUDNN_INCLUDE_DIR AND CUDNN_LIBRARY)
  add_library(bench_cudnn STATIC cudnn/convolutions.cpp cudnn/backend.cu)
  target_include_directories(bench_cudnn SYSTEM PUBLIC ${CUDNN_INCLUDE_DIR})
  target_link_libraries(bench_cudnn PUBLIC bench_stream ${CUDNN_LIBRARY})

  # The command line again, with another CUDA engine. That is slow to compile and to lint, so it is built on request.
  add_executable(pomona_cudnn EXCLUDE_FROM_ALL cudnn/engine.cpp)
  target_link_libraries(pomona_cudnn PRIVATE "$<FILTER:$<TARGET_OBJECTS:pomona_cli>,EXCLUDE,engine_cuda>"
                                             $<TARGET_PROPERTY:pomona_cli,LINK_LIBRARIES> bench_cudnn)
  set_target_properties(pomona_cudnn PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_dependencies(pomona_cudnn pomona_cli)
  list(APPEND gpu_benchmarks pomona_cudnn)

  if(POMONA_TESTS)
    add_executable(cudnn_tests cudnn/cudnn_test.cpp)
    target_link_libraries(cudnn_tests PRIVATE test_main bench_cudnn)
    add_test(NAME cudnn COMMAND cudnn_tests)
    set_tests_properties(cudnn PROPERTIES SKIP_REGULAR_EXPRESSION " 0 failed \\| +1 skipped")
    list(APPEND gpu_benchmarks cudnn_tests)
  endif()
endif()

if(benchmark_FOUND)
  find_package(CLI11 QUIET) # Or else examples/cli has fetched it.
  # Linting this would go through every CPU kernel once more, for two lines.
  add_library(bench_host_plans OBJECT kernels/host_plans.cpp)
  target_link_libraries(bench_host_plans PUBLIC pomona)
  set_target_properties(bench_host_plans PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

  add_executable(kernel_bench kernels/main.cpp kernels/cpu.cpp)
  target_link_libraries(kernel_bench PRIVATE bench_host_plans benchmark::benchmark CLI11::CLI11)
  if(TARGET pomona_cuda)
    target_sources(kernel_bench PRIVATE kernels/gpu.cpp kernels/cublas.cpp kernels/ladders.cpp)
    target_compile_definitions(kernel_bench PRIVATE POMONA_BENCH_CUDA)
    target_link_libraries(kernel_bench PRIVATE bench_stream ladders CUDA::cublas)
  endif()
  if(TARGET bench_cudnn)
    target_sources(kernel_bench PRIVATE kernels/cudnn.cpp)
    target_compile_definitions(kernel_bench PRIVATE POMONA_BENCH_CUDNN)
    target_link_libraries(kernel_bench PRIVATE bench_cudnn)
  endif()
  add_test(NAME kernel_bench COMMAND kernel_bench --device cpu --size 13x18 --batch 2 --repeats 1)
  set_tests_properties(kernel_bench PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)
  list(APPEND gpu_benchmarks kernel_bench)

  # The same program with the emulator for its GPU, which checks that each rung is given what its checker is.
  if(POMONA_TESTS AND TARGET pomona_cuda)
    add_executable(emulated_kernel_bench kernels/emulated_gpu.cpp)
    target_link_libraries(emulated_kernel_bench PRIVATE
                          "$<FILTER:$<TARGET_OBJECTS:kernel_bench>,INCLUDE,/(main|cpu|ladders)[.]cpp>"
                          bench_host_plans ladders_emulated benchmark::benchmark CLI11::CLI11)
    add_dependencies(emulated_kernel_bench kernel_bench)
    add_test(NAME ladder_bench COMMAND emulated_kernel_bench --ladders --size 5x9 --channels 8 --batch 2 --repeats 1)
    set_tests_properties(ladder_bench PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)
  endif()
endif()

# These hold no timed code, so they may as well compile quickly.
set_source_files_properties(cudnn/engine.cpp cudnn/cudnn_test.cpp cudnn/convolutions.cpp kernels/gpu.cpp
                            kernels/ladders.cpp kernels/main.cpp PROPERTIES COMPILE_OPTIONS -Og)

if(POMONA_TESTS AND TARGET pomona_cuda AND gpu_benchmarks)
  # tests/ makes that target later.
  cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [[${PROJECT_SOURCE_DIR}]]
                                           CALL add_dependencies gpu_programs ${gpu_benchmarks})")
endif()

add_executable(scoring_bench scoring.cpp)
target_link_libraries(scoring_bench PRIVATE pomona)
