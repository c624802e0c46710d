add_cmocka_test(common test_common.c hpcprobes_common)
