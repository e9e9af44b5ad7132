# A test program of its own, which needs no Qt, and so is quick to build alone.
add_executable(boost-tests command_test.cpp share_test.cpp stager_test.cpp try_test.cpp)
target_link_libraries(boost-tests PRIVATE test_support copyscope_staging GTest::gtest_main)
target_compile_definitions(boost-tests PRIVATE COPYSCOPE_SOURCE="${PROJECT_SOURCE_DIR}"
                           TESTS_HAVE_CUDA=$<IF:$<BOOL:${COPYSCOPE_HAS_CUDA}>,true,false>)
target_compile_options(boost-tests PRIVATE -O0)
add_dependencies(boost-tests copyscope)
gtest_discover_tests(boost-tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
if(NOT COPYSCOPE_HAS_CUDA)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS ../stand_ins/driver/*.cpp)
add_library(stand-in-driver SHARED ${sources})
set_target_properties(stand-in-driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand-ins/driver)
# As in the real driver, its functions call each other directly, and not through a preloaded library.
target_link_options(stand-in-driver PRIVATE -Wl,-Bsymbolic)
# It defines what cuda.h declares, with parameter names in our style. clang-tidy would report that in cuda.h, where no
# comment of ours can answer it, so its unit gets settings of its own.
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/stand-in-driver.dir/.clang-tidy
     "InheritParentConfig: true\nChecks: -readability-inconsistent-declaration-parameter-name\n")

# The program uses whichever libcuda.so.1 the library path leads to, so it has no path of its own.
file(GLOB sources CONFIGURE_DEPENDS ../programs/driver/*.cpp)
list(FILTER sources EXCLUDE REGEX "/linked\\.cpp$")
add_executable(driver-program ${sources})
add_library(driver-program-linked MODULE ../programs/driver/linked.cpp)
target_link_libraries(driver-program-linked PRIVATE stand-in-driver)
set_target_properties(driver-program-linked PROPERTIES SKIP_BUILD_RPATH ON
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
add_library(other-interposer MODULE ../stand_ins/other_interposer.cpp)
set_target_properties(other-interposer PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand-ins)

foreach(target stand-in-driver driver-program driver-program-linked other-interposer)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_include_directories(${target} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(${target} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  # ASan refuses to start after a library that is preloaded.
  target_compile_options(${target} PRIVATE -O2 -fno-sanitize=all)
  target_link_options(${target} PRIVATE -fno-sanitize=all)
  add_dependencies(boost-tests ${target})
endforeach()

target_sources(boost-tests PRIVATE block_cache_test.cpp payoff_test.cpp preloaded_test.cpp
               ${PROJECT_SOURCE_DIR}/engine/boost/block_cache.cpp ${PROJECT_SOURCE_DIR}/engine/boost/payoff.cpp)
target_include_directories(boost-tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
add_dependencies(boost-tests copyscope-boost copyscope-inject)
