cmake_minimum_required(VERSION 3.13)
project(routes C)

find_package(xray_agent 0.1 REQUIRED)

add_executable(routes routes.c)
target_link_libraries(routes PRIVATE xray_agent::xray_agent xray_agent::instrument)

# The same, with the agent inside the program.
add_executable(routes_static routes.c)
target_link_libraries(routes_static PRIVATE xray_agent::static xray_agent::instrument)
