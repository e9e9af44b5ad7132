char* allocate_pageable(long bytes) {
  char* data = static_cast<char*>(std::malloc(bytes));
  CHECK(data == nullptr ? cudaErrorMemoryAllocation : cudaSuccess);
  return data;
}
