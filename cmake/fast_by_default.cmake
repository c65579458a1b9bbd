# The kernels compile inside the user's program, where CMake's defaults, no optimisation and SSE2, would make them
# uselessly slow. So pomona brings the flags that the project has not chosen for itself.
if(DEFINED POMONA_CPU)
  # Its own choice.
elseif(CMAKE_CROSSCOMPILING OR CMAKE_CXX_FLAGS MATCHES "-m(arch|cpu)=")
  set(POMONA_CPU "")
else()
  set(POMONA_CPU native)
  message(STATUS "pomona: compiling for this processor alone; set POMONA_CPU (x86-64-v3, say) to run on others")
endif()
if(POMONA_CPU)
  target_compile_options(pomona::dependencies INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-march=${POMONA_CPU}>)
endif()

if(NOT CMAKE_CXX_FLAGS MATCHES "(^| )-O")
  target_compile_options(pomona::dependencies INTERFACE $<$<AND:$<COMPILE_LANGUAGE:CXX>,$<CONFIG:>>:-O2>)
  if(CMAKE_BUILD_TYPE STREQUAL Debug)
    message(STATUS "pomona: a Debug build's CPU kernels are very slow; use RelWithDebInfo, or add -Og to CMAKE_CXX_FLAGS")
  endif()
endif()
