# The benchmark's two programs. They share no code with the proxy, so that one fault cannot hide in both.
add_executable(bench-load EXCLUDE_FROM_ALL load.cpp)
add_executable(bench-delay EXCLUDE_FROM_ALL delay.cpp)
