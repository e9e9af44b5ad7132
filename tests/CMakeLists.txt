include(GoogleTest)

add_library(test_support STATIC support/support.cpp)
target_link_libraries(test_support PUBLIC copyscope_use_cases copyscope_report copyscope_spool GTest::gmock rapidcheck)
target_compile_definitions(test_support PRIVATE COPYSCOPE_SOURCE="${PROJECT_SOURCE_DIR}"
                           TESTS_HAVE_CUDA=$<IF:$<BOOL:${COPYSCOPE_HAS_CUDA}>,true,false>)

add_library(fuzz_support STATIC fuzz/readers.cpp fuzz/database_edits.cpp)
target_link_libraries(fuzz_support PUBLIC test_support PRIVATE copyscope_formats PkgConfig::zstd)

add_executable(replay-worker support/replay_worker.cpp)
target_link_libraries(replay-worker PRIVATE copyscope_spool copyscope_protocol)

# copyscope_tests(FOLDER LIBS...): the program FOLDER-tests, of the tests in that folder.
function(copyscope_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT COPYSCOPE_HAS_CUDA)
    list(FILTER sources EXCLUDE REGEX "/cupti_")
  endif()
  add_executable(${folder}-tests ${sources})
  target_link_libraries(${folder}-tests PRIVATE test_support ${ARGN})
  # Tests are long to optimize and quick to run.
  target_compile_options(${folder}-tests PRIVATE -O0)
  gtest_discover_tests(${folder}-tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 TEST_FILTER -*.DISABLED_*
                       PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1" ${test_properties})
endfunction()

copyscope_tests(profiling GTest::gtest_main copyscope_formats $<TARGET_NAME_IF_EXISTS:copyscope_cupti>)
copyscope_tests(engine GTest::gtest_main fuzz_support copyscope_verify copyscope_formats SQLite::SQLite3 ZLIB::ZLIB
                LibArchive::LibArchive)
target_compile_definitions(engine-tests PRIVATE COPYSCOPE_SANITIZE="${COPYSCOPE_SANITIZE}"
                           COPYSCOPE_NVCC="$<$<BOOL:${COPYSCOPE_HAS_CUDA}>:${CMAKE_CUDA_COMPILER}>")
# This one compiles generated code, and loads it. That code finds the stand-in for CUDA in the test program.
copyscope_tests(code GTest::gtest_main ${CMAKE_DL_LIBS})
file(GLOB cuda_stand_in CONFIGURE_DEPENDS stand_ins/cuda/*.cpp)
target_sources(code-tests PRIVATE ${cuda_stand_in})
target_compile_definitions(code-tests PRIVATE COPYSCOPE_CXX="${CMAKE_CXX_COMPILER}")
set_target_properties(code-tests PROPERTIES ENABLE_EXPORTS ON)
add_subdirectory(boost)
if(COPYSCOPE_HAS_WINDOW)
  copyscope_tests(gui copyscope_app Qt6::Test)
  # A program of its own, so that it is quick to build alone under the sanitizers.
  file(GLOB random_sources CONFIGURE_DEPENDS gui/random/*.cpp)
  add_executable(window-random-tests gui/main.cpp ${random_sources})
  target_link_libraries(window-random-tests PRIVATE test_support copyscope_app Qt6::Test)
  target_compile_options(window-random-tests PRIVATE -O0)
  gtest_discover_tests(window-random-tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
  add_executable(screenshots bench/screenshots.cpp)
  target_link_libraries(screenshots PRIVATE copyscope_app Qt6::Test)
  add_executable(scale-bench bench/scale_bench.cpp)
  target_link_libraries(scale-bench PRIVATE copyscope_app)
endif()
# Two tests on one GPU would spoil each other's times.
set(test_properties RESOURCE_LOCK gpu)
copyscope_tests(gpu GTest::gtest_main)

add_executable(pipeline-bench bench/pipeline_bench.cpp)
target_link_libraries(pipeline-bench PRIVATE copyscope_model benchmark::benchmark_main)
add_executable(make-traces bench/make_traces.cpp)
target_link_libraries(make-traces PRIVATE copyscope_formats)
add_executable(prediction-bench bench/prediction_bench.cpp)
target_link_libraries(prediction-bench PRIVATE copyscope_use_cases)

if(COPYSCOPE_HAS_CUDA)
  add_executable(plain-cuda bench/plain_cuda.cpp bench/plain_kernels.cu)
  target_include_directories(plain-cuda PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(plain-cuda PRIVATE CUDA::cudart_static)
  add_executable(stager-bench bench/stager_bench.cpp)
  target_link_libraries(stager-bench PRIVATE copyscope_worker)
  add_executable(known-work programs/known_work.cpp programs/kernels.cu)
  target_include_directories(known-work PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(known-work PRIVATE -g)
  target_link_libraries(known-work PRIVATE CUDA::cudart_static)
  file(GLOB planted CONFIGURE_DEPENDS programs/planted/*.cpp)
  add_executable(planted ${planted} programs/kernels.cu)
  target_include_directories(planted PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(planted PRIVATE -g1)
  target_link_libraries(planted PRIVATE CUDA::cudart_static)
  # Stand-ins for machines that we cannot test on. The program loads this CUPTI in place of the real one.
  add_library(stand-in-cupti SHARED stand_ins/cupti.cpp)
  set_target_properties(stand-in-cupti PROPERTIES OUTPUT_NAME cupti SOVERSION ${CUDAToolkit_VERSION_MAJOR}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand-ins)
  target_include_directories(stand-in-cupti PUBLIC ${PROJECT_SOURCE_DIR})
  target_include_directories(stand-in-cupti SYSTEM PUBLIC $<TARGET_PROPERTY:CUDA::cupti,INTERFACE_INCLUDE_DIRECTORIES>)
  add_executable(stand-in-program stand_ins/program.cpp)
  target_link_libraries(stand-in-program PRIVATE stand-in-cupti ${CMAKE_DL_LIBS})
  # One program of needless uploads, for a real GPU and for a stand-in, with its symbols and without them.
  add_executable(data-flow programs/data_flow/scenes.cpp programs/data_flow/device.cu)
  target_include_directories(data-flow PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(data-flow PRIVATE -g1)
  target_link_libraries(data-flow PRIVATE CUDA::cudart_static)
  add_library(stand-in-gpu SHARED stand_ins/recorded/gpu.cpp)
  set_target_properties(stand-in-gpu PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand-ins/recorded)
  target_link_libraries(stand-in-gpu PUBLIC stand-in-cupti PRIVATE ${CMAKE_DL_LIBS})
  add_library(stand-in-scenes OBJECT programs/data_flow/scenes.cpp stand_ins/recorded/device.cpp
              stand_ins/recorded/runtime.cpp)
  # In one unit with its callers, the stand-in for the runtime must still have frames of its own.
  target_compile_options(stand-in-scenes PRIVATE -g1 -O0)
  target_link_libraries(stand-in-scenes PUBLIC stand-in-gpu)
  foreach(program stand-in-data-flow stand-in-data-flow-stripped)
    add_executable(${program})
    target_link_libraries(${program} PRIVATE stand-in-scenes)
  endforeach()
  target_link_options(stand-in-data-flow-stripped PRIVATE -s)
  add_executable(wsl-worker ${PROJECT_SOURCE_DIR}/engine/experiment/worker/main.cpp stand_ins/wsl_runtime.cpp)
  target_link_libraries(wsl-worker PRIVATE copyscope_worker)
  target_link_options(wsl-worker PRIVATE -Wl,--wrap=cudaDeviceGetAttribute,--wrap=cudaMemPrefetchAsync)
  set_target_properties(wsl-worker PROPERTIES BUILD_RPATH ${COPYSCOPE_CUPTI_FOLDER})
  # The parts of the injected library that can be tested outside it. One test finds its own source line.
  foreach(part gate python_line rows sampling stacks)
    target_sources(profiling-tests PRIVATE ${PROJECT_SOURCE_DIR}/profiling/inject/${part}.cpp)
  endforeach()
  target_compile_options(profiling-tests PRIVATE -g1)
  target_link_libraries(profiling-tests PRIVATE PkgConfig::xxhash)
  # Where the tests find libcupti, which names calls even with no GPU.
  set_target_properties(profiling-tests PROPERTIES BUILD_RPATH ${COPYSCOPE_CUPTI_FOLDER})
endif()

# Every build compiles and lints the fuzzer's entry, though only Clang can link it.
add_library(fuzz_entry OBJECT fuzz/main.cpp)
target_link_libraries(fuzz_entry PUBLIC fuzz_support)
if(COPYSCOPE_SANITIZE MATCHES fuzzer)
  add_executable(fuzz-readers)
  target_link_libraries(fuzz-readers PRIVATE fuzz_entry)
  target_link_options(fuzz-readers PRIVATE -fsanitize=fuzzer)
endif()
