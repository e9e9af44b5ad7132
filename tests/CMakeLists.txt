add_executable(plain-copies bench/plain_copies.cpp)
target_link_libraries(plain-copies PRIVATE CUDA::cudart_static)
