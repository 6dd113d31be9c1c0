fabmark_test(links SOURCES links_test.cpp USES fabmark_links RUNS fabmark-links fabmark-report)
