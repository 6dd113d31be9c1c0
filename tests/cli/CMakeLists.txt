fabmark_test(SOURCES commands_test.cpp manual_test.cpp terminal_test.cpp USES fabmark_cli
             RUNS fabmark_command fabmark-compare fabmark-copy fabmark-rma)
