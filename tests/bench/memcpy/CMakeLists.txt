fabmark_test(SOURCES program_test.cpp USES fabmark_memcpy RUNS fabmark-copy)
