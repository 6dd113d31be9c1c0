fabmark_test(SOURCES checker_test.cpp USES fabmark_checker)
