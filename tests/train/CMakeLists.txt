# The networks here are tiny, so compiling them takes far longer than running them.
function(pomona_train_test name folder)
  pomona_test(${name} FOLDERS ${folder} LINK ${ARGN})
  target_compile_options(${name}_tests PRIVATE -O0)
endfunction()

pomona_train_test(train .)

if(TARGET pomona_mpi AND MPIEXEC_EXECUTABLE)
  # Open MPI would refuse to run as root or on one core, and would spin while other tests want the cores. The
  # processes talk through shared memory.
  set(mpirun OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
             OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1
             OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none
             ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2)
  add_executable(mpi_tests mpi/two_processes_test.cpp)
  target_link_libraries(mpi_tests PRIVATE test_main pomona_mpi)
  target_compile_options(mpi_tests PRIVATE -O0)
  add_test(NAME mpi COMMAND ${CMAKE_COMMAND} -E env ${mpirun} $<TARGET_FILE:mpi_tests>)
  set_tests_properties(mpi PROPERTIES TIMEOUT 300)
endif()

if(TARGET pomona_cli)
  pomona_train_test(train_program program)
  list(JOIN mpirun " " mpirun)
  target_compile_definitions(train_program_tests PRIVATE POMONA_PROGRAM="$<TARGET_FILE:pomona_cli>"
                                                         POMONA_MPIRUN="${mpirun}")
  add_dependencies(train_program_tests pomona_cli)
  set_tests_properties(train_program PROPERTIES TIMEOUT 600)
endif()

if(TARGET pomona_nccl)
  pomona_train_test(nccl nccl pomona_nccl)
  set_tests_properties(nccl PROPERTIES SKIP_REGULAR_EXPRESSION " 0 failed \\| +[1-9][0-9]* skipped")
endif()
