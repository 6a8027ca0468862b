cmake_minimum_required(VERSION 3.16)
project(transformer C)

add_subdirectory(../common common EXCLUDE_FROM_ALL)

add_executable(transformer main.c kernels.c)
target_link_libraries(transformer PRIVATE reader numeric)
