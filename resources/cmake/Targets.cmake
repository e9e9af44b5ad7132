# copyscope_folder(FOLDER [PUBLIC libs...] [PRIVATE libs...])
# Makes the sources of one leaf folder, less its main.cpp, a library named after the folder.
function(copyscope_folder folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PUBLIC;PRIVATE")
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.cu ${folder}/*.h)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  get_filename_component(leaf ${folder} NAME)
  set(target copyscope_${leaf})
  add_library(${target} STATIC ${sources})
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${target} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

# copyscope_program(NAME FOLDER): the program made of FOLDER's main.cpp and its library.
function(copyscope_program name folder)
  add_executable(${name} ${folder}/main.cpp)
  get_filename_component(leaf ${folder} NAME)
  target_link_libraries(${name} PRIVATE copyscope_${leaf})
endfunction()

# copyscope_embed(TARGET FUNCTION PATTERN...)
# Compiles the files under resources/ that match into TARGET, so that a program needs nothing beside it.
# FUNCTION returns them, as declared in profiling/base/embedded.h.
function(copyscope_embed target function)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/resources/)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  set(code "#include \"profiling/base/embedded.h\"\n")
  set(entries "")
  foreach(file IN LISTS files)
    get_filename_component(name ${file} NAME)
    string(MAKE_C_IDENTIFIER ${function}_${name} symbol)
    # The hash makes the source, and so the compiler cache's key, change with the file.
    file(SHA1 ${file} hash)
    string(APPEND code
      "asm(R\"(.pushsection .rodata\n${symbol}: .incbin \"${file}\" /* ${hash} */\n${symbol}_end:\n.popsection)\");\n"
      "extern \"C\" [[gnu::visibility(\"hidden\")]] const char ${symbol}[], ${symbol}_end[];\n")
    string(APPEND entries "{\"${name}\", {${symbol}, ${symbol}_end}},\n")
  endforeach()
  string(APPEND code "namespace copyscope {\nstd::vector<EmbeddedFile> ${function}() { return {\n${entries}}; }\n}\n")
  set(source ${PROJECT_BINARY_DIR}/embedded/${function}.cpp)
  file(CONFIGURE OUTPUT ${source} CONTENT "${code}" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(${target} PRIVATE ${source})
endfunction()
