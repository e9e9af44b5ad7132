copyscope_folder(experiment PUBLIC copyscope_trace PRIVATE yaml-cpp)
copyscope_folder(code PUBLIC copyscope_experiment)
copyscope_embed(copyscope_code embedded_helpers code/*.cuh)
copyscope_folder(verify PUBLIC copyscope_experiment)
# Making the expected bytes is most of a run's checking time, and -O3 vectorizes it.
target_compile_options(copyscope_verify PRIVATE $<$<CONFIG:Release>:-O3>)
copyscope_folder(protocol PUBLIC copyscope_trace nlohmann_json::nlohmann_json)

copyscope_folder(model PUBLIC copyscope_verify copyscope_protocol copyscope_analysis)
copyscope_embed(copyscope_model embedded_profiles profiles/*.json)

copyscope_folder(advice PUBLIC copyscope_model)

copyscope_folder(session PUBLIC copyscope_advice PRIVATE copyscope_formats PkgConfig::zstd)
target_compile_options(copyscope_session PRIVATE $<$<CONFIG:Release>:-O3>)  # For unpacking events.
copyscope_folder(report PUBLIC copyscope_session PRIVATE copyscope_formats)

copyscope_folder(process PUBLIC copyscope_protocol copyscope_spool PRIVATE Boost::filesystem)
copyscope_folder(run PUBLIC copyscope_report copyscope_code copyscope_process PRIVATE copyscope_formats)
copyscope_embed(copyscope_run embedded_lessons lessons/*.copyscope lessons/*.yaml)

copyscope_folder(cli PUBLIC copyscope_run copyscope_report PRIVATE CLI11::CLI11)
copyscope_program(copyscope cli)

if(COPYSCOPE_HAS_CUDA)
  pkg_check_modules(numa REQUIRED IMPORTED_TARGET numa)
  copyscope_folder(cuda PUBLIC copyscope_verify copyscope_protocol copyscope_spool CUDA::cudart_static
                   PRIVATE copyscope_cupti copyscope_analysis PkgConfig::numa)
  copyscope_program(copyscope-worker cuda)
endif()
