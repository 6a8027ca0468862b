cmake_minimum_required(VERSION 3.16)
project(autoencoder C CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)

add_subdirectory(../common common EXCLUDE_FROM_ALL)

add_executable(autoencoder main.cpp kernels.cpp scalar.cpp)
target_link_libraries(autoencoder PRIVATE reader)
