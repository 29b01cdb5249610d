cmake_minimum_required(VERSION 3.25)
project(race_softmax LANGUAGES CXX)

find_package(kernelproof REQUIRED)
add_executable(race_softmax main.cpp)
target_link_libraries(race_softmax PRIVATE kernelproof::kernelproof)
