# CPack reads this once for each kind of package. The archive also gets the libraries.
if(CPACK_GENERATOR STREQUAL TGZ)
  list(GET CPACK_INSTALL_CMAKE_PROJECTS 0 build_folder)
  set(CPACK_INSTALL_CMAKE_PROJECTS "${build_folder};Copyscope;main;/;${build_folder};Copyscope;portable;/")
  set(CPACK_MONOLITHIC_INSTALL ON)
endif()
