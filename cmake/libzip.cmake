# libzip's own CMake package would demand its command-line tools too.
if(NOT TARGET kernelproof::libzip)
  find_path(KERNELPROOF_LIBZIP_INCLUDE zip.h REQUIRED)
  find_library(KERNELPROOF_LIBZIP_LIBRARY zip REQUIRED)
  add_library(kernelproof::libzip INTERFACE IMPORTED GLOBAL)
  target_include_directories(kernelproof::libzip INTERFACE ${KERNELPROOF_LIBZIP_INCLUDE})
  target_link_libraries(kernelproof::libzip INTERFACE ${KERNELPROOF_LIBZIP_LIBRARY})
endif()
