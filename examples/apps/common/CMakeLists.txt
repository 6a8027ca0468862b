# The static libraries that the applications share.
add_library(reader STATIC reader.c)
target_include_directories(reader PUBLIC .)

add_library(numeric STATIC numeric.c)
target_include_directories(numeric PUBLIC .)
target_link_libraries(numeric PUBLIC m)
