fabmark_test(SOURCES socket_test.cpp USES fabmark_bootstrap)
