# Language level, warnings, sanitizers and the optional CUDA compiler. Sets COPYSCOPE_HAS_CUDA.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Without this, GCC inlines no function that another library could replace.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_program(CCACHE ccache)
if(CCACHE)
  # With a base directory, every checkout shares one cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
endif()

add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wnon-virtual-dtor>")
# GCC 12 reports overlapping copies that are not there in std::string (its bug 105329). It also takes a
# source in a unity build for a header, whose types must not come from an anonymous namespace.
add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict;-Wno-subobject-linkage>")

if(COPYSCOPE_SANITIZE)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${COPYSCOPE_SANITIZE};-fno-sanitize-recover=all;-fno-omit-frame-pointer>")
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${COPYSCOPE_SANITIZE})
endif()

set(COPYSCOPE_HAS_CUDA OFF)
if(COPYSCOPE_CUDA)
  find_package(CUDAToolkit 12.4 QUIET)
  if(CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE AND TARGET CUDA::cupti)
    set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} CACHE FILEPATH "")
    # Machine code for every generation that the toolkit knows, and PTX for those to come.
    set(CMAKE_CUDA_ARCHITECTURES all-major CACHE STRING "")
    set(CMAKE_CUDA_STANDARD 17)
    set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
    enable_language(CUDA)
    set(COPYSCOPE_HAS_CUDA ON)
    # Where our programs look for libcupti, which they load only when they trace.
    get_filename_component(COPYSCOPE_CUPTI_FOLDER ${CUDA_cupti_LIBRARY} DIRECTORY)
  endif()
endif()
# The set-up script reads this, to say what is left out.
file(WRITE ${PROJECT_BINARY_DIR}/has-cuda ${COPYSCOPE_HAS_CUDA})
