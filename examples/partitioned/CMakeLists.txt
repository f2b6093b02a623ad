cmake_minimum_required(VERSION 3.21)
project(partitioned LANGUAGES C)

find_package(Ingot REQUIRED)
ingot_add_plugin(partitioned partitioned.c)
