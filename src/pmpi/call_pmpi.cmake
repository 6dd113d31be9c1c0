# Copies the static library FROM to TO, and makes the copy call PMPI_ wherever it called MPI_.
execute_process(COMMAND ${NM} --undefined-only ${FROM} OUTPUT_VARIABLE undefined COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " MPIX?_[A-Z][a-z_][a-z0-9_]*\n" names "${undefined}")
list(REMOVE_DUPLICATES names)
list(TRANSFORM names REPLACE " (.*)\n" "--redefine-sym=\\1=P\\1")
execute_process(COMMAND ${OBJCOPY} ${names} ${FROM} ${TO} COMMAND_ERROR_IS_FATAL ANY)
