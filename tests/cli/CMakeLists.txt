fabmark_test(SOURCES manual_test.cpp USES fabmark_cli)
