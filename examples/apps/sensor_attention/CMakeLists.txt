cmake_minimum_required(VERSION 3.16)
project(sensor_attention C)

add_subdirectory(../common common EXCLUDE_FROM_ALL)

add_executable(sensor_attention main.c kernels.c)
target_link_libraries(sensor_attention PRIVATE reader numeric)
