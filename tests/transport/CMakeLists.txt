fabmark_test(SOURCES endpoint_test.cpp USES fabmark_transport)
