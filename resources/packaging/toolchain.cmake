# Builds with the compiler, the glibc and the libraries that portable.sh has put in build/portable.

cmake_path(SET portable NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../../build/portable)
set(COPYSCOPE_CONDA ${portable}/conda)
set(COPYSCOPE_QCUSTOMPLOT ${portable}/qcustomplot CACHE PATH "")

set(triplet ${CMAKE_HOST_SYSTEM_PROCESSOR}-conda-linux-gnu)
set(CMAKE_CXX_COMPILER ${COPYSCOPE_CONDA}/bin/${triplet}-g++)
set(CMAKE_CUDA_HOST_COMPILER ${CMAKE_CXX_COMPILER})

# This machine's own libraries need its newer glibc, so they are not searched.
set(CMAKE_PREFIX_PATH ${COPYSCOPE_CONDA} ${COPYSCOPE_CONDA}/${triplet}/sysroot/usr)
set(CMAKE_FIND_USE_CMAKE_SYSTEM_PATH OFF)
set(CMAKE_LIBRARY_PATH ${COPYSCOPE_CONDA}/${triplet}/sysroot/usr/lib64)
set(CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES ${COPYSCOPE_CONDA}/include)
set(CMAKE_EXE_LINKER_FLAGS_INIT "-L\"${COPYSCOPE_CONDA}/lib\" -Wl,-rpath-link,\"${COPYSCOPE_CONDA}/lib\"")
# As with Debian's linker, a recorded program's LD_LIBRARY_PATH comes before the paths in our libraries.
set(CMAKE_MODULE_LINKER_FLAGS_INIT -Wl,--enable-new-dtags)
set(CMAKE_SHARED_LINKER_FLAGS_INIT -Wl,--enable-new-dtags)
# The files of pkg-config say /usr, for the reason that portable.sh gives.
set(PKG_CONFIG_ARGN --define-prefix CACHE STRING "")
