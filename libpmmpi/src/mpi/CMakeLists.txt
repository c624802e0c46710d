target_sources(pmmpi PRIVATE
  abi.c fortran.c log_writer.c logger.c merge.c mpi_check.c node_group.c pm_mpi_lib.c)
hpcprobes_carry_mpi(pmmpi PUBLIC C)
target_compile_definitions(pmmpi INTERFACE OMPI_SKIP_MPICXX)
# MPI_Finalize calls back into the library, which may be after a dlclose.
target_link_options(pmmpi PRIVATE "LINKER:-z,nodelete")
