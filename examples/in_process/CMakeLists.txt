cmake_minimum_required(VERSION 3.25)
project(in_process LANGUAGES CXX)

find_package(kernelproof REQUIRED)
add_executable(in_process main.cpp)
target_link_libraries(in_process PRIVATE kernelproof::kernelproof)
