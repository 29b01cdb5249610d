kernelproof_layer(driver UNTIMED FOLDERS . ab children google guest plan steps window
  USES kernelproof_bench kernelproof_analysis)

string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
string(JOIN " " kernelproof_recorded_flags
       ${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}} ${kernelproof_code_flags}
       ${kernelproof_cuda_flags})
configure_file(build_info.hpp.in build_info.hpp @ONLY)
target_include_directories(kernelproof_driver PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
