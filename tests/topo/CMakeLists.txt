fabmark_test(SOURCES cards_test.cpp placement_test.cpp USES fabmark_bootstrap)
