cmake_minimum_required(VERSION 3.25)
project(google_benchmark LANGUAGES CXX)

find_package(kernelproof REQUIRED)
add_executable(google_benchmark main.cpp)
target_link_libraries(google_benchmark PRIVATE kernelproof::benchmark_main)
