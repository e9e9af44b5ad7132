# CPack reads this once for each kind of package. Whichever build it is run in, an archive is of the portable one.
if(CPACK_GENERATOR STREQUAL TGZ)
  cmake_path(SET root NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../..)
  execute_process(COMMAND ${CMAKE_COMMAND} -E env COPYSCOPE_PRESET=portable ${root}/run --version OUTPUT_QUIET
                  COMMAND_ERROR_IS_FATAL ANY)
  set(CPACK_INSTALL_CMAKE_PROJECTS "${root}/build/portable;Copyscope;ALL;/")
endif()
