copyscope_folder(base PUBLIC fmt::fmt Threads::Threads)
target_compile_definitions(copyscope_base PRIVATE COPYSCOPE_VERSION="${PROJECT_VERSION}")
copyscope_folder(trace PUBLIC copyscope_base)
copyscope_folder(analysis PUBLIC copyscope_trace)
copyscope_folder(spool PUBLIC copyscope_trace PRIVATE PkgConfig::xxhash)
copyscope_folder(formats PUBLIC copyscope_trace)

if(COPYSCOPE_HAS_CUDA)
  # CUPTI is loaded at run time, so only its headers are needed here.
  copyscope_folder(cupti PUBLIC copyscope_spool PRIVATE ${CMAKE_DL_LIBS})
  target_include_directories(copyscope_cupti SYSTEM PUBLIC $<TARGET_PROPERTY:CUDA::cupti,INTERFACE_INCLUDE_DIRECTORIES>)
endif()
