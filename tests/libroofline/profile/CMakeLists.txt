# The flops that the tests expect are those of this code, as an optimising compiler makes it.
add_compile_options(-O2)

add_executable(roofline_unchanged programs/unchanged.c)
target_link_libraries(roofline_unchanged PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
add_executable(roofline_endless programs/endless.c)
add_executable(roofline_regions_until_alarm programs/regions_until_alarm.c)
target_link_libraries(roofline_regions_until_alarm PRIVATE roofline::roofline)
add_library(roofline_plugin MODULE programs/plugin.c)
set_target_properties(roofline_plugin PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")

if(OpenMP_C_FOUND)
  add_executable(roofline_marked programs/marked.c)
  target_link_libraries(roofline_marked PRIVATE roofline::roofline OpenMP::OpenMP_C Threads::Threads)
endif()

add_pytest(roofline.profile.region_file test_region_file.py)
add_pytest(roofline.profile.command test_command.py QUICK)
add_pytest(roofline.profile.times test_times.py PROCESSORS 2)
add_pytest(roofline.profile.counts test_counts.py PROCESSORS 2)

# The tests compile this with a split stack. Here it is only given flags, for the linters.
add_library(roofline_deep OBJECT EXCLUDE_FROM_ALL programs/deep.c)

# The tests compile this for each MPI. Here it is only given flags, for the linters.
if(TARGET MPI::MPI_C AND OpenMP_C_FOUND)
  add_library(roofline_ranks OBJECT EXCLUDE_FROM_ALL programs/ranks.c)
  target_link_libraries(roofline_ranks PRIVATE MPI::MPI_C OpenMP::OpenMP_C)
endif()
