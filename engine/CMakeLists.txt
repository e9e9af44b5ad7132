copyscope_folder(experiment/format PUBLIC copyscope_trace PRIVATE yaml-cpp)
copyscope_embed(copyscope_format embedded_patterns patterns/*.yaml)
copyscope_folder(experiment/code PUBLIC copyscope_format)
copyscope_embed(copyscope_code embedded_helpers code/*.cuh)
copyscope_folder(experiment/verify PUBLIC copyscope_format PRIVATE PkgConfig::xxhash)
# Making the expected bytes is most of a run's checking time, and -O3 vectorizes it.
target_compile_options(copyscope_verify PRIVATE $<$<CONFIG:Release>:-O3>)
copyscope_folder(experiment/protocol PUBLIC copyscope_trace nlohmann_json::nlohmann_json)

copyscope_folder(prediction/model PUBLIC copyscope_verify copyscope_protocol copyscope_analysis)
copyscope_embed(copyscope_model embedded_profiles profiles/*.json)

copyscope_folder(prediction/replay PUBLIC copyscope_model)
copyscope_folder(prediction/edits PUBLIC copyscope_replay)
copyscope_folder(prediction/rules PUBLIC copyscope_edits)
copyscope_folder(prediction/advice PUBLIC copyscope_rules)

copyscope_folder(staging PUBLIC Threads::Threads)

copyscope_folder(app/session PUBLIC copyscope_model PRIVATE copyscope_formats PkgConfig::zstd)
target_compile_options(copyscope_session PRIVATE $<$<CONFIG:Release>:-O3>)  # For unpacking events.
copyscope_folder(app/report PUBLIC copyscope_session copyscope_advice PRIVATE copyscope_formats)

copyscope_folder(app/process PUBLIC copyscope_protocol copyscope_spool PRIVATE Boost::filesystem)
copyscope_folder(app/use_cases PUBLIC copyscope_report copyscope_code copyscope_process PRIVATE copyscope_formats)
copyscope_embed(copyscope_use_cases embedded_lessons lessons/*.copyscope lessons/*.yaml exercises/*.yaml)

copyscope_folder(app/cli PUBLIC copyscope_use_cases copyscope_report PRIVATE CLI11::CLI11)
copyscope_program(copyscope app/cli)

if(COPYSCOPE_HAS_CUDA)
  copyscope_folder(experiment/worker PUBLIC copyscope_verify copyscope_protocol copyscope_spool CUDA::cudart_static
                   PRIVATE copyscope_cupti copyscope_analysis copyscope_staging PkgConfig::numa)
  copyscope_program(copyscope-worker experiment/worker)

  # Like the recorder, the library that `boost` preloads compiles what it needs of other folders itself, and exports
  # only its entry points. It needs CUDA's headers, and none of CUDA's libraries.
  file(GLOB sources CONFIGURE_DEPENDS boost/*.cpp staging/*.cpp)
  add_library(copyscope-boost MODULE ${sources} ../profiling/base/text.cpp ../profiling/base/units.cpp)
  target_include_directories(copyscope-boost PRIVATE ${PROJECT_SOURCE_DIR})
  target_include_directories(copyscope-boost SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_definitions(copyscope-boost PRIVATE XXH_INLINE_ALL)
  target_compile_options(copyscope-boost PRIVATE -fno-sanitize=all -ffunction-sections -fdata-sections)
  target_link_libraries(copyscope-boost PRIVATE fmt::fmt-header-only Threads::Threads ${CMAKE_DL_LIBS})
  target_link_options(copyscope-boost PRIVATE -fno-sanitize=all -static-libstdc++ -static-libgcc
                      -Wl,-z,nodelete,-z,defs,-Bsymbolic-functions,--gc-sections
                      -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/boost/exports.map)
  set_target_properties(copyscope-boost PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endif()
