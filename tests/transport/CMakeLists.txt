fabmark_test(transport SOURCES endpoint_test.cpp socket_test.cpp USES fabmark_transport fabmark_bootstrap)
