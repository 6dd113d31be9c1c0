fabmark_test(SOURCES links_test.cpp USES fabmark_links test_strict RUNS fabmark-links fabmark-report)
