# pomona_mpi and pomona_nccl, for training on several processes, where their libraries are found.
if(POMONA_MPI)
  enable_language(C)
  find_package(MPI COMPONENTS C)
endif()
if(POMONA_MPI AND TARGET MPI::MPI_C)
  add_library(pomona_mpi INTERFACE)
  target_link_libraries(pomona_mpi INTERFACE pomona MPI::MPI_C)
  target_compile_definitions(pomona_mpi INTERFACE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
endif()

if(TARGET pomona_cuda)
  find_package(CUDAToolkit REQUIRED)
  find_path(NCCL_INCLUDE_DIR nccl.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
endif()
if(TARGET pomona_cuda AND NCCL_INCLUDE_DIR)
  # Only its header. The library is opened when a job needs it, from the system's folders or, until the program is
  # installed, the toolkit's.
  add_library(pomona_nccl INTERFACE)
  target_include_directories(pomona_nccl SYSTEM INTERFACE ${NCCL_INCLUDE_DIR} ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(pomona_nccl INTERFACE pomona_cuda ${CMAKE_DL_LIBS})
  list(APPEND CMAKE_BUILD_RPATH ${CUDAToolkit_LIBRARY_DIR})
endif()
