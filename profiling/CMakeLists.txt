copyscope_folder(base PUBLIC fmt::fmt Threads::Threads)
target_compile_definitions(copyscope_base PRIVATE COPYSCOPE_VERSION="${PROJECT_VERSION}"
                           COPYSCOPE_HAS_CUDA=$<IF:$<BOOL:${COPYSCOPE_HAS_CUDA}>,true,false>)
copyscope_folder(trace PUBLIC copyscope_base PRIVATE PkgConfig::xxhash)
copyscope_folder(structure PUBLIC copyscope_trace)
copyscope_folder(analysis PUBLIC copyscope_structure)
# These pass over every event many times, so the small functions that read one must be inlined. In a unit of 16
# files, GCC would otherwise use up its allowance for inlining before it comes to them.
foreach(folder trace structure analysis)
  target_compile_options(copyscope_${folder} PRIVATE $<$<CONFIG:Release>:-O3>
                         $<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU>>:--param=inline-unit-growth=200>)
endforeach()
copyscope_folder(spool PUBLIC copyscope_trace PRIVATE PkgConfig::xxhash)
copyscope_folder(formats PUBLIC copyscope_analysis PRIVATE copyscope_spool nlohmann_json::nlohmann_json simdjson::simdjson
                 SQLite::SQLite3 ZLIB::ZLIB LibArchive::LibArchive PkgConfig::dw PkgConfig::xxhash)

if(COPYSCOPE_HAS_CUDA)
  # CUPTI is loaded at run time, so only its headers are needed here.
  copyscope_folder(cupti PUBLIC copyscope_spool PRIVATE ${CMAKE_DL_LIBS})
  target_include_directories(copyscope_cupti SYSTEM PUBLIC $<TARGET_PROPERTY:CUDA::cupti,INTERFACE_INCLUDE_DIRECTORIES>)
  # The library for recorded programs compiles what it needs of the other folders itself. So it brings no shared
  # library, and no symbol but its entry points, into a program that may have its own versions of them.
  file(GLOB sources CONFIGURE_DEPENDS inject/*.cpp cupti/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/recorder\\.cpp$")
  add_library(copyscope-inject MODULE ${sources} spool/block.cpp spool/spool_file.cpp spool/writer.cpp
              trace/calls.cpp trace/event.cpp base/text.cpp base/units.cpp)
  target_include_directories(copyscope-inject PRIVATE ${PROJECT_SOURCE_DIR})
  target_include_directories(copyscope-inject SYSTEM PRIVATE $<TARGET_PROPERTY:CUDA::cupti,INTERFACE_INCLUDE_DIRECTORIES>)
  target_compile_definitions(copyscope-inject PRIVATE XXH_INLINE_ALL)
  target_compile_options(copyscope-inject PRIVATE -fno-sanitize=all)
  target_link_libraries(copyscope-inject PRIVATE fmt::fmt-header-only Threads::Threads ${CMAKE_DL_LIBS})
  target_link_options(copyscope-inject PRIVATE -fno-sanitize=all -static-libstdc++ -static-libgcc -Wl,-z,nodelete,-z,defs
                      -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/inject/exports.map)
  set_target_properties(copyscope-inject PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endif()
