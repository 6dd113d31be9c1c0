fabmark_test(SOURCES links_test.cpp USES fabmark_links RUNS fabmark-links fabmark-report)
