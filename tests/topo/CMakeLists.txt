fabmark_test(SOURCES placement_test.cpp USES fabmark_topo)
